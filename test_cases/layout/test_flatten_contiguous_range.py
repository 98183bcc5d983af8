import trt_ut as t


class TestFlattenContiguousRange(t.TrtLayerAutoScanTest):
    op = "flatten_contiguous_range"
    empty_cases = True
    non_finite_cases = True

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        x = draw(t.tensors(rank=(0, 5), dtypes=t.NUMERIC))
        count = max(x.rank, 1)
        start = draw.integer(0, count - 1)
        stop = draw.integer(min(start + (not draw.flag(5)), count - 1), count - 1)
        return self.program(
            X=x, start_axis=start - count * draw.flag(3), stop_axis=stop - count * draw.flag()
        )

import trt_ut as t

from .draws import ONEDNN, Size, any_axis, integer_list, integers


class TestSplit(t.TrtLayerAutoScanTest):
    op = "split"
    empty_cases = True
    non_finite_cases = True
    no_effect = {"use_mkldnn": ONEDNN, "mkldnn_data_type": ONEDNN}

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        form = draw.choice(*["num"] * 6, *["sections"] * 12, "list")
        tensor_axis, infers, varies = draw.flag(30), draw.flag(3), draw.flag(16)
        count = draw.choice(*(2, 3, 4) * 4, 1)
        x = draw(t.tensors(rank=(1, 5), dtypes=t.ANY_DTYPE))
        axis = any_axis(draw, x.rank)
        if form == "num":
            axis %= x.rank  # Paddle rejects a negative axis beside `num`
        sizes: list[Size] = [
            draw(t.dims(1, 3)) if varies else draw.integer(1, 3) for _ in range(count)
        ]
        shape = list(x.shape)
        shape[axis] = sizes[0] * count if form == "num" else sum(sizes)
        if axis < 0:
            # For a negative axis Paddle 2.6 cuts the flat data: right only after dims of 1.
            shape[:axis] = [1] * (x.rank + axis)
        if infers:
            sizes[draw.integer(0, count - 1)] = -1
        return self.program(
            X=t.TensorConfig(tuple(shape), x.dtype),
            AxisTensor=integers(draw, [axis]) if tensor_axis else None,
            SectionsTensorList=integer_list(draw, sizes) if form == "list" else None,
            axis=(axis + 1) % x.rank if tensor_axis else axis,
            num=count if form == "num" else 0,
            sections=sizes if form == "sections" else [-1] * count if form == "list" else [],
            outputs={"Out": count},
        )

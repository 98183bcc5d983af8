import trt_ut as t

from .search import narrowed


class TestArgsort(t.TrtLayerAutoScanTest):
    op = "argsort"
    outputs = ("Out", "Indices")
    empty_cases = True
    infinite_cases = True

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        descending, cast = draw.flag(), draw.flag()
        x = draw(t.tensors(dtypes=t.NUMERIC))
        program = self.program(X=x, axis=draw.axis(x.rank), descending=descending)
        return narrowed(program) if cast else program

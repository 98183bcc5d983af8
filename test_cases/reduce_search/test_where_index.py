import trt_ut as t

from .search import narrowed


class TestWhereIndex(t.TrtLayerAutoScanTest):
    op = "where_index"
    non_finite_cases = True

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        cast = draw.flag()
        x = draw(t.tensors(rank=(1, 5), dtypes=("bool", "float32", "int32", "bool", "int64")))
        program = self.program(Condition=x)
        return narrowed(program) if cast else program

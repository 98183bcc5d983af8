import trt_ut as t

from .draws import ONEDNN


class TestFlatten2(t.TrtLayerAutoScanTest):
    op = "flatten2"
    empty_cases = True
    non_finite_cases = True
    no_effect = {
        "use_mkldnn": ONEDNN,
        "mkldnn_data_type": ONEDNN,
        "negative axis": "Paddle rejects a negative axis.",
    }

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        other_axis = draw.flag(30)
        x = draw(t.tensors(rank=(1, 5), dtypes=t.NUMERIC))
        return self.program(X=x, axis=draw.integer(0, x.rank) if other_axis else 1)

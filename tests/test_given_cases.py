"""What a user's own case file gets from `reduce`."""

import numpy as np
from helpers import chain, results_in, trt_ut, unary_case

from trt_ut.bugs.baseline import read_baseline
from trt_ut.core.files import dump_case


def test_an_accepted_reduced_case_excuses_no_other_attributes(tmp_path):
    def rolled(shift):
        return chain([1.0, 2.0, 3.0], ("roll", {"shifts": [shift], "axis": [0]}))

    (tmp_path / "a.json").write_text(dump_case(rolled(4)))
    trt_ut("reduce", "a.json", "--backend=onnxruntime", "--report=out", cwd=tmp_path)
    trt_ut("baseline", "accept", "out", cwd=tmp_path)
    (entry,) = read_baseline(tmp_path / "trt-ut-baseline")
    assert entry.when(rolled(4)) and not entry.when(rolled(1))


def test_a_dtype_that_scans_leave_out_is_still_tried(tmp_path):
    from test_screen import Checkout

    Checkout(tmp_path)
    case = unary_case("scale", np.float64([1.0]), scale=2.0, bias=0.0)
    (tmp_path / "a.json").write_text(dump_case(case))
    trt_ut("reduce", "a.json", "--backend=faulty-network", "--paddle-source=head", cwd=tmp_path)
    assert sum(results_in(tmp_path / "trt-ut-report")["ops"][0]["outcomes"].values()) == 1

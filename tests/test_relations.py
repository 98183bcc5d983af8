"""Relations in triggers: what they mean, what they refuse, and how they are fitted."""

import json

import numpy as np
import pytest
from helpers import built_in, chain, unary_case
from hypothesis import given, settings
from hypothesis import strategies as st

import trt_ut as t
from trt_ut.bugs.entry import Source
from trt_ut.bugs.fitting import fit
from trt_ut.bugs.store import built_in_entries, read_entry
from trt_ut.core.files import dump_case
from trt_ut.core.relation import holds

ROLL = unary_case(
    "roll",
    np.ones((2, 3), "float32"),
    -np.ones((5, 3), "float32"),
    axis=[0, -1],
    shifts=[-4, 1],
    mode="own",
)


@pytest.mark.parametrize(
    ("relation", "expected"),
    [
        ("abs(shifts) > X.shape[axis]", True),  # in the first feed, along the first axis
        ("all(abs(shifts) > X.shape[axis])", False),
        ("shifts > 0 and X.declared[axis] == -1", False),  # each is true, but of another axis
        ("X.shape[0] == 5 and X.values < 0", True),
        ("X.shape[0] == 2 and X.values < 0", False),  # each is true, but in another feed
        ("shifts % X.max_shape[axis] == 1 and sign(shifts) == -1", True),
        ("mode == 'dynamic' and op.mode == 'own'", True),
        ("has(ShiftsTensor) or ShiftsTensor.rank >= 0", False),
        ("not has(ShiftsTensor) and Out and 'float32' in inputs[:].dtype", True),
        ("X.shape[7] > 0", False),
        ("float32(16777217) == 16777216 and number('1.5') == 1.5", True),
        ("same(sum_along(X.values, [0]), [2, 2, 2])", True),
    ],
)
def test_a_relation_holds_for_some_element_of_some_feed(relation, expected):
    assert holds(relation, ROLL) == expected
    assert t.Trigger(requires={relation: [str(expected)]})(ROLL)


def test_terms_name_parts_and_other_ops_go_by_their_type():
    case = chain([1.0], ("scale", {"scale": 2.0}), ("relu", {}), ("scale", {"scale": 3.0}))
    assert holds("both == 6", case, {"both": "scale * last", "last": "op.scale + 1"})
    assert holds("has(relu) and not has(gelu)", case)
    assert holds("len([relu.inputs[:].rank, op.inputs[:].rank]) == 2", case)
    assert not holds("loop > 0", case, {"loop": "loop + 1"})


@pytest.mark.parametrize(
    "text",
    [
        "__import__('os').system('true')",
        "open('x', 'w') == 1",
        "[a for a in axis] > 0",
        "(lambda: 1)() > 0",
        "9 ** 9 ** 9 > 0",
        "X.values.tofile('x') == 1",
        "axis > > 1",
        "1 + " * 400 + "1",
    ],
)
def test_text_that_is_no_relation_is_refused_with_its_file(tmp_path, text):
    bug = {"op": "roll", "backends": ["b"], "outcome": "crash"}
    bug["trigger"] = {"requires": {text: ["True"]}}
    (path := tmp_path / "a.json").write_text(
        json.dumps({**json.loads(dump_case(ROLL)), "bug": bug})
    )
    with pytest.raises(t.UsageError, match=r"a\.json: .*relation"):
        read_entry(path, Source.BASELINE)


WORDS = "axis shifts X X.shape X.values X.__class__ mode 'a' 0 3 -1 [1,2] range(9) has(Y)".split()
FORMS = ["({} + {})", "({} * {})", "({} % {})", "{}[{}]", "({} in {})", "max({}, {})", "({} or {})"]
texts = st.recursive(
    st.sampled_from(WORDS),
    lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner),
)


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(texts)
def test_any_relation_has_an_answer(text):
    assert holds(text, ROLL) in (True, False)


def test_fitting_finds_a_relation_and_it_holds_of_other_cases():
    def fails(case):
        return holds("abs(shifts) > X.shape[axis]", case)

    candidates = built_in("roll").candidates()
    seen, fresh = ([each.case for each in candidates.unranked(pool)] for pool in (0, 1))
    failed, passed = [*filter(fails, seen)], [case for case in seen if not fails(case)]
    trigger = fit(t.Trigger(), failed, passed, len(failed)).trigger
    assert "abs(shifts) > " in trigger.statement
    assert sum(trigger(case) == fails(case) for case in fresh) >= 0.98 * len(fresh)


def test_a_few_failures_claim_nothing_that_chance_explains():
    cases = [each.case for each in built_in("roll").candidates().unranked()][:25]
    trigger = fit(t.Trigger(), cases[:2], cases[2:], 2).trigger
    assert trigger.statement == "no condition is known; 2 failed so, and 23 passed"
    assert [*map(trigger, cases)] == [True] * 2 + [False] * 23


def test_a_bug_of_shared_code_is_one_of_every_op():
    shared = built_in_entries("an_op_of_next_year")
    (entry,) = [each for each in shared if each.when(unary_case("new", np.ones(1, "float16")))]
    assert entry.bug == "half-outputs" and entry in built_in_entries("relu")
    assert not any(each.when(ROLL) for each in shared)

from dataclasses import replace

import trt_ut as t

from ..bugs import export_bugs, trt_bugs
from ..versions import PADDLE_2
from .products import batch_dims, broadcast

_PLAIN = """ij,jk->ik ij,kj->ki bij,bjk->bik bhid,bhjd->bhij ijk,kl->lji ijk,jkl->il i,j->ij
    ij,ij->ij ij,j->i ij,kl->ik ij->ji ijk->kij ijk->j ij->ij""".split()
_SCALARS = ["i,i->", "ij,ij->", "ij->", "i->"]
# Paddle 2.6 raises where the result keeps a diagonal and another label, as in "iij->ji".
_DIAGONALS = ["ii->i", "ii->", "iji->j", "ij,jj->i"]
_ELLIPSES = ["...ij,...jk->...ik", "...ij->...ji", "i...->...", "...i,i->..."]
# Paddle 3's op takes no ellipsis: its Python API spells one out in letters first.
_GROUPS = [*[_PLAIN] * 4, _SCALARS, _DIAGONALS, *([_ELLIPSES] if PADDLE_2 else [])]
_LARGE = [(2, 2, 2, 96, 768), (2, 2, 2, 384, 64), (2, 2, 2, 196, 96)]  # the last labels' sizes


def _has_unequal_ellipses(case: t.Case) -> bool:
    terms = enumerate(case.attrs["equation"].split("->")[0].split(","))
    return len({case.input("Operands", i).rank - len(term) for i, term in terms if "." in term}) > 1


def _converted_terms(case: t.Case) -> list[str]:
    """The operands' labels, or none if Paddle-TRT declines the case."""
    equation: str = case.attrs["equation"]
    return equation.split("->")[0].split(",") if case.dynamic and "." not in equation else []


def _has_diagonal(case: t.Case) -> bool:
    return any(len(set(term)) < len(term) for term in _converted_terms(case))


def _sums_dynamic_pair(case: t.Case) -> bool:
    result = case.attrs["equation"].split("->")[1]
    for i, term in enumerate(_converted_terms(case)):
        sizes = zip(term, case.input("Operands", i).shape, strict=True)
        summed = {label: size for label, size in sizes if label not in result}
        if len(summed) > 1 and -1 in summed.values():
            return True
    return False


class TestEinsum(t.TrtLayerAutoScanTest):
    op = "einsum"
    large_cases = True
    empty_cases = not PADDLE_2
    known_bugs = [
        *export_bugs(
            "einsum-ellipsis",
            "Paddle2ONNX leaves ellipses of unequal ranks as they are, which ONNX rejects.",
            {"build-error": _has_unequal_ellipses},
            versions={"paddle": "<3"},
        ),
        *trt_bugs(
            "einsum-trt-diagonal",
            "The teller accepts a label repeated in one operand, which TensorRT refuses.",
            {"crash": _has_diagonal},
        ),
        *trt_bugs(
            "einsum-trt-dynamic-sum",
            "TensorRT finds no implementation to sum two labels of an operand if one is dynamic.",
            {"crash": _sums_dynamic_pair},
        ),
    ]

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        equation = draw.choice(*draw.choice(*_GROUPS))
        terms, dtype = equation.split("->")[0].split(","), draw(t.FLOAT)
        sizes = {label: draw(t.dims()) for label in sorted(filter(str.isalpha, set(equation)))}
        labels = list(sizes)
        options = [option[-len(labels) :] for option in _LARGE]
        sizes = dict(zip(labels, draw.enlarge(list(sizes.values()), *options), strict=True))
        batch = batch_dims(draw, most=2)
        operands: list[t.TensorConfig] = []
        for term in terms:
            shape: list[int | t.Dim] = []
            for label in term.replace("...", "."):
                ellipsis = broadcast(draw, batch) if operands and label == "." else batch
                shape += ellipsis if label == "." else [sizes[label]]
            tensor = t.TensorConfig(tuple(shape), dtype, t.Values(-8, 8))
            operands.append(draw.operand(tensor) if operands else tensor)
        # The kernel writes one cache and one shape for each operand, for the gradient alone.
        outputs = {"Out": 1, "InnerCache": len(terms), "XShape": len(terms)}
        program = self.program(Operands=operands, equation=equation, outputs=outputs)
        return replace(program, outputs=program.outputs[:1])

from dataclasses import replace

import trt_ut as t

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


class TestEinsum(t.TrtLayerAutoScanTest):
    op = "einsum"
    large_cases = True
    empty_cases = not PADDLE_2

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

from typing import Any

from .pattern import Graph, Pattern


class TestProducts(Pattern):
    op = "trt_map_ops_to_matrix_multiply_pass"

    def rewritten(self, graph: Graph) -> str:
        draw, inner = graph.draw, graph.size()
        x, w = graph.input(graph.batch(), graph.size(), inner), graph.weight(inner, graph.size())
        op = draw.choice("matmul_v2", "matmul", "mul")
        attrs: dict[str, dict[str, Any]] = {
            "matmul_v2": {"trans_x": False, "trans_y": False},
            "matmul": {"transpose_X": False, "transpose_Y": False, "alpha": draw.choice(1.0, 0.5)},
            "mul": {"x_num_col_dims": 2, "y_num_col_dims": 1},
        }
        return graph.op("relu", graph.op(op, x, w, **attrs[op]))

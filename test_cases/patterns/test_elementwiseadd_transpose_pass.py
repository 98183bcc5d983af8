from .pattern import Graph, Pattern


class TestTokensToImage(Pattern):
    op = "elementwiseadd_transpose_pass"

    def rewritten(self, graph: Graph) -> str:
        batch, channels, height, width = graph.image()
        x, y = (graph.input(batch, height * width, channels) for _ in range(2))
        out = graph.reshape(graph.add(x, y), graph.draw.choice(-1, 0), height, width, channels)
        return graph.transpose(out, 0, 3, 1, 2)

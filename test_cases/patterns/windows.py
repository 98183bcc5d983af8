"""The parts of a Swin transformer, whose tokens are the pixels of a square image."""

from .pattern import Graph


class Windows:
    def __init__(self, graph: Graph) -> None:
        self.graph, self.batch, self.channels = graph, graph.batch(), graph.size(8, 4, 6)
        self.window, self.across = graph.size(2, 4, 3), graph.size(2, 4)
        self.side = self.window * self.across

    def input(self) -> str:
        return self.graph.input(self.batch, self.side**2, self.channels)

    def _image(self, x: str) -> str:
        return self.graph.reshape(x, -1, self.side, self.side, self.channels)

    def _perhaps_rolled(self, x: str, sign: int) -> str:
        shift = sign * self.graph.draw.choice(0, self.window // 2)
        return self.graph.op("roll", x, axis=[1, 2], shifts=[shift, shift]) if shift else x

    def partition(self, x: str) -> str:
        """Normalize, and cut into windows."""
        graph, window, across, channels = self.graph, self.window, self.across, self.channels
        out = self._perhaps_rolled(self._image(graph.layer_norm(x, channels, 2)), -1)
        out = graph.reshape(out, -1, across, window, across, window, channels)
        out = graph.reshape(graph.transpose(out, 0, 1, 3, 2, 4, 5), -1, window, window, channels)
        return graph.reshape(out, -1, window**2, channels)

    def join(self, x: str) -> str:
        """From windows back to tokens."""
        graph, window, across, channels = self.graph, self.window, self.across, self.channels
        out = graph.reshape(x, -1, window, window, channels)
        out = graph.reshape(out, -1, across, across, window, window, channels)
        out = self._perhaps_rolled(self._image(graph.transpose(out, 0, 1, 3, 2, 4, 5)), 1)
        return graph.reshape(out, -1, self.side**2, channels)

    def merge(self, x: str) -> str:
        """Make one token of each two by two, and normalize."""
        graph, image = self.graph, self._image(x)
        attrs = {"axes": [1, 2], "ends": [self.side] * 2, "strides": [2, 2], "infer_flags": [1, 1]}
        corners = [
            graph.ops("strided_slice", {"Input": image}, ["Out"], starts=starts, **attrs)[0]
            for starts in ([0, 0], [1, 0], [0, 1], [1, 1])
        ]
        out = graph.op("concat", corners, axis=-1)
        out = graph.reshape(out, -1, self.side**2 // 4, 4 * self.channels)
        return graph.layer_norm(out, 4 * self.channels, 2)

from dataclasses import replace

import trt_ut as t

_GATES = {"LSTM": 4, "GRU": 3, "RNN_TANH": 1, "RNN_RELU": 1}


class TestRnn(t.TrtLayerAutoScanTest):
    op = "rnn"
    no_effect = {
        "input_size": "The kernel takes the size from the input itself.",
        "dropout_prob": "Inference drops nothing.",
        "seed": "It seeds dropout, and inference drops nothing.",
    }

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        mode = draw.choice(*["LSTM"] * 16, "GRU", "RNN_TANH", "RNN_RELU")
        layers, directions = draw.choice(1, 1, 2, 3), draw.choice(1, 2)
        dropout, padded, fetch_state = draw.choice(*[0.0] * 15, 0.5), draw.flag(12), draw.flag(5)
        initial = draw.choice("zeros", "input", "input", "weight")
        dtype, steps, batch = draw(t.FLOAT), draw(t.dims()), draw(t.dims())
        width, hidden = draw.choice(2, 3, 1, 8), draw.choice(3, 2, 1, 8)
        rows, cells, states = _GATES[mode] * hidden, layers * directions, 1 + (mode == "LSTM")
        shapes: list[tuple[int, ...]] = []
        for cell in range(cells):
            shapes += [(rows, width if cell < directions else directions * hidden), (rows, hidden)]
        shapes += [(rows,)] * (2 * cells)
        # Small weights keep the recurrence from amplifying rounding errors.
        weights = [t.TensorConfig(s, dtype, t.Values(-0.375, 0.375), weight=True) for s in shapes]
        values = t.Values(0, 0) if initial == "zeros" else t.Values(-2, 2)
        state = t.TensorConfig((cells, batch, hidden), dtype, values, weight=initial == "weight")
        column = (batch, 1) if draw.flag(8) else (batch,)
        lengths = t.TensorConfig(
            column, "int32", lambda feed: feed.rng.integers(feed.size(steps), size=feed.shape) + 1
        )
        program = self.program(
            Input=t.TensorConfig((steps, batch, width), dtype, t.Values(-8, 8)),
            PreState=[replace(state) for _ in range(states)],
            WeightList=weights,
            SequenceLength=lengths if padded else None,
            mode=mode,
            num_layers=layers,
            is_bidirec=directions == 2,
            input_size=width,
            hidden_size=hidden,
            dropout_prob=dropout,
            is_test=bool(dropout) or not draw.flag(6),
            outputs={"Out": 1, "State": states, "Reserve": 1, "DropoutState": 1},
        )
        return replace(program, outputs=program.outputs[: 1 + states * fetch_state])

    def must_convert(self, case: t.Case) -> bool:
        plain = case.attrs["dropout_prob"] <= 1e-5 and not case.has("SequenceLength")
        return bool(case.dynamic and case.attrs["mode"] == "LSTM" and plain)

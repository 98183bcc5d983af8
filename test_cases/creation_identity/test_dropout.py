import trt_ut as t


class TestDropout(t.TrtLayerAutoScanTest):
    op = "dropout"
    empty_cases = True
    no_effect = {"Seed": "Nothing is random in inference."}

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        kind = draw.choice("downgrade_in_infer", "downgrade_in_infer", "upscale_in_train")
        # The kernel that scales views its input as a matrix, and rejects a lower rank.
        least = 2 if kind == "downgrade_in_infer" else 0
        return self.program(
            dropout_prob=draw.choice(0.5, 0.1, 0.25, 0.9, 0.0, 1.0),
            dropout_implementation=kind,
            is_test=True,  # in training the output is random
            X=draw(t.tensors(rank=(least, 5))),
            Seed=t.constant(7, weight=True) if draw.flag(8) else None,
        )

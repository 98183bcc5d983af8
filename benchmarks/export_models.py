"""Saves models with Paddle's own initial weights: python export_models.py FOLDER NAME...

With FLAGS_enable_pir_api=1 in the environment, Paddle 3 saves them as .json. Without it, the
encoders need Paddle 2.6: with PIR turned off, Paddle 3 cannot trace them.
"""

import os
import sys

os.environ.setdefault("FLAGS_enable_pir_api", "0")

import paddle
from paddle import nn
from paddle.static import InputSpec
from paddle.vision import models


class Encoder(nn.Layer):
    def __init__(self, width: int = 256, layers: int = 4, words: int = 1000) -> None:
        super().__init__()
        self.words = nn.Embedding(words, width)
        self.layers = nn.TransformerEncoder(nn.TransformerEncoderLayer(width, 4, 4 * width), layers)

    def forward(self, ids):
        return self.layers(self.words(ids))


IMAGE = InputSpec([None, 3, 224, 224], name="x")
TEXT = InputSpec([None, None], "int64", "ids")
MODELS = {
    "resnet18": (models.resnet18, IMAGE),
    "resnet50": (models.resnet50, IMAGE),
    "mobilenet_v3": (models.mobilenet_v3_small, IMAGE),
    "shufflenet_v2": (models.shufflenet_v2_x1_0, IMAGE),
    "encoder": (Encoder, TEXT),
    "small_encoder": (lambda: Encoder(16, 1, 50), TEXT),
}


def with_statistics(model: nn.Layer) -> nn.Layer:
    """Batch norms get those of random images. With their initial ones, a deep model's values
    vanish, and half holds too little of them to judge."""
    norms = [layer for layer in model.sublayers() if "BatchNorm" in type(layer).__name__]
    for norm in norms:
        norm._momentum = 0.0
    if norms:
        with paddle.no_grad():
            model(paddle.randn([8, *IMAGE.shape[1:]]))
    model.eval()
    return model


if __name__ == "__main__":
    for name in sys.argv[2:] or MODELS:
        paddle.seed(0)
        make, spec = MODELS[name]
        static = paddle.jit.to_static(with_statistics(make()), [spec], full_graph=True)
        paddle.jit.save(static, os.path.join(sys.argv[1], name, "inference"))

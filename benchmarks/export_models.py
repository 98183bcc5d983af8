"""Saves models of real architectures: python export_models.py FOLDER [NAME...]

The weights are seeded and random. Paddle 3 saves each as .json. Paddle 2.6 saves a .pdmodel, and so
does Paddle 3 with FLAGS_enable_pir_api=0, though it can then trace only the classifiers.
"""

import json
import sys
from pathlib import Path

import paddle
from paddle import nn
from paddle.nn import functional
from paddle.static import InputSpec
from paddle.vision import models, ops


def conv(before: int, after: int, stride=1, act=nn.ReLU) -> nn.Layer:
    return nn.Sequential(
        nn.Conv2D(before, after, 3, stride, 1, bias_attr=False), nn.BatchNorm2D(after), act()
    )


def transformer(width: int, layers: int, **options) -> nn.Layer:
    layer = nn.TransformerEncoderLayer(width, 4, 4 * width, activation="gelu", **options)
    return nn.TransformerEncoder(layer, layers, nn.LayerNorm(width))


class Detector(nn.Layer):
    """YOLOv3-tiny, narrowed, with its boxes decoded and suppressed as in PaddleDetection."""

    CLASSES = 4
    ANCHORS = ([81, 82, 135, 169, 344, 319], [10, 14, 23, 27, 37, 58])

    def __init__(self) -> None:
        super().__init__()
        act, stages = nn.LeakyReLU, []
        for before, after in ((3, 8), (8, 16), (16, 24), (24, 32)):
            stages += [conv(before, after, act=act), nn.MaxPool2D(2)]
        self.fine = nn.Sequential(*stages, conv(32, 48, act=act))
        self.coarse = nn.Sequential(nn.MaxPool2D(2), conv(48, 64, act=act))
        self.route = nn.Sequential(conv(64, 16, act=act), nn.Upsample(scale_factor=2))
        self.heads = nn.LayerList(
            nn.Sequential(conv(64, 64, act=act), nn.Conv2D(64, 3 * (5 + self.CLASSES), 1))
            for _ in self.ANCHORS
        )

    def forward(self, image, im_shape):
        fine = self.fine(image)
        coarse = self.coarse(fine)
        levels = [coarse, paddle.concat([self.route(coarse), fine], 1)]
        size, boxes, scores = im_shape.astype("int32"), [], []
        for index, level in enumerate(levels):
            found = self.heads[index](level)
            box, score = ops.yolo_box(
                found, size, self.ANCHORS[index], self.CLASSES, 0.005, 32 >> index
            )
            boxes.append(box)
            scores.append(score.transpose([0, 2, 1]))
        kept, _, counts = paddle._C_ops.multiclass_nms3(
            paddle.concat(boxes, 1),
            paddle.concat(scores, 2),
            None,
            0.3,
            100,
            20,
            0.45,
            False,
            1,
            -1,
        )
        return kept, counts


class Segmenter(nn.Layer):
    """A U-Net with a gate of global context, for any height and width."""

    def __init__(self, widths=(8, 16, 32, 64), classes: int = 5) -> None:
        super().__init__()
        self.down = nn.LayerList(
            nn.Sequential(conv(before, after, 2), conv(after, after))
            for before, after in zip((3, *widths), widths, strict=False)
        )
        deepest = widths[-1]
        self.gate = nn.Sequential(
            nn.AdaptiveAvgPool2D(1), nn.Conv2D(deepest, deepest, 1), nn.Sigmoid()
        )
        self.up = nn.LayerList(conv(3 * width, width) for width in widths[-2::-1])
        self.head = nn.Conv2D(widths[0], classes, 1)

    def forward(self, x):
        skips, y = [], x
        for stage in self.down:
            y = stage(y)
            skips.append(y)
        y = y * self.gate(y)
        for index, stage in enumerate(self.up):
            skip = skips[-2 - index]
            y = functional.interpolate(y, paddle.shape(skip)[2:], mode="bilinear")
            y = stage(paddle.concat([y, skip], 1))
        logits = functional.interpolate(self.head(y), paddle.shape(x)[2:], mode="bilinear")
        return functional.softmax(logits, 1), logits.argmax(1, dtype="int32")


class Recognizer(nn.Layer):
    """A CRNN as in PaddleOCR: convolutions, a two-way LSTM, and each column's characters."""

    def __init__(self, characters: int = 37) -> None:
        super().__init__()
        act = nn.Hardswish
        self.columns = nn.Sequential(
            conv(3, 16, 2, act),
            conv(16, 32, (2, 1), act),
            conv(32, 48, (2, 1), act),
            conv(48, 64, (2, 1), act),
            nn.MaxPool2D(2),
        )
        self.lstm = nn.LSTM(64, 48, 2, "bidirectional")
        self.head = nn.Linear(96, characters)

    def forward(self, x):
        states, _ = self.lstm(self.columns(x).squeeze(2).transpose([0, 2, 1]))
        return functional.softmax(self.head(states), 2)


class Encoder(nn.Layer):
    """A small BERT: words and positions, masked padding, and a pooled class."""

    def __init__(self, width: int = 128, layers: int = 4, words: int = 1000) -> None:
        super().__init__()
        self.words, self.positions = nn.Embedding(words, width), nn.Embedding(512, width)
        self.norm, self.layers = nn.LayerNorm(width), transformer(width, layers)
        self.head = nn.Sequential(nn.Linear(width, width), nn.Tanh(), nn.Linear(width, 3))

    def forward(self, ids):
        places = paddle.ones_like(ids).cumsum(1) - 1
        mask = (ids == 0).astype("float32").unsqueeze([1, 2]) * -1e4
        states = self.layers(self.norm(self.words(ids) + self.positions(places)), mask)
        return states, self.head(states[:, 0])


class VisionTransformer(nn.Layer):
    def __init__(self, width: int = 96, layers: int = 4) -> None:
        super().__init__()
        self.patches = nn.Conv2D(3, width, 16, 16)
        self.token = self.create_parameter([1, 1, width])
        self.positions = self.create_parameter([1, 197, width])
        self.layers = transformer(width, layers, normalize_before=True)
        self.head = nn.Linear(width, 100)

    def forward(self, x):
        token = self.token.expand([paddle.shape(x)[0], -1, -1])
        tokens = paddle.concat([token, self.patches(x).flatten(2).transpose([0, 2, 1])], 1)
        return self.head(self.layers(tokens + self.positions)[:, 0])


class Ponderer(nn.Layer):
    """Adaptive computation time: one block repeats until its halting scores add up to one. Then a
    second head is asked, unless the first is sure."""

    def __init__(self, width: int = 32) -> None:
        super().__init__()
        self.embed, self.norm = nn.Linear(16, width), nn.LayerNorm(width)
        self.block = nn.Sequential(nn.Linear(width, 64), nn.GELU(), nn.Linear(64, width))
        self.halt, self.quick = nn.Linear(width, 1), nn.Linear(width, 10)
        self.careful = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 10))

    def forward(self, x):
        state, spent = self.embed(x), paddle.zeros([])
        while spent < 1:
            state = self.norm(state + self.block(state))
            spent = spent + 0.1 + 0.3 * functional.sigmoid(self.halt(state)).mean()
        pooled = state.mean(1)
        guess = functional.softmax(self.quick(pooled))
        if guess.max() < 0.3:
            guess = (guess + functional.softmax(self.careful(pooled))) / 2
        return guess


IMAGE = [InputSpec([None, 3, 224, 224], name="x")]
TEXT = [InputSpec([None, None], "int64", "ids")]
MODELS = {
    "resnet50": (models.resnet50, IMAGE),
    "mobilenet_v3": (models.mobilenet_v3_small, IMAGE),
    "shufflenet_v2": (models.shufflenet_v2_x0_5, IMAGE),
    "squeezenet": (models.squeezenet1_1, IMAGE),
    "vit": (VisionTransformer, IMAGE),
    "detector": (
        Detector,
        [InputSpec([None, 3, 160, 160], name="image"), InputSpec([None, 2], name="im_shape")],
    ),
    "segmenter": (Segmenter, [InputSpec([None, 3, None, None], name="x")]),
    "recognizer": (Recognizer, [InputSpec([None, 3, 32, None], name="x")]),
    "encoder": (Encoder, TEXT),
    "ponderer": (Ponderer, [InputSpec([None, None, 16], name="x")]),
}
BY_NAME_ONLY = {
    "resnet18": (models.resnet18, IMAGE),
    "small_encoder": (lambda: Encoder(16, 1, 50), TEXT),
}
# What PaddleX writes beside a model: by input, its min, opt and max.
PROFILES = {
    "detector": {
        "trt_dynamic_shapes": {
            "image": [[batch, 3, 160, 160] for batch in (1, 1, 2)],
            "im_shape": [[1, 2], [1, 2], [2, 2]],
        },
        "trt_dynamic_shape_input_data": {"im_shape": [[160, 160], [480, 640], [160, 160, 90, 120]]},
    },
    "recognizer": {"trt_dynamic_shapes": {"x": [[1, 3, 32, 32], [1, 3, 32, 100], [4, 3, 32, 320]]}},
}


def as_if_trained(model: nn.Layer, inputs: list[InputSpec]) -> nn.Layer:
    """Biases and the norms' scales leave their initial 0 and 1, which would hide a converter that
    drops them. Batch norms get the statistics of random images: with their initial ones, a deep
    model's values vanish."""
    for weight in model.parameters():
        if weight.ndim == 1 and not weight.stop_gradient:
            weight.set_value(weight + 0.1 * paddle.randn(weight.shape))
    norms = [layer for layer in model.sublayers() if "BatchNorm" in type(layer).__name__]
    for norm in norms:
        norm._momentum = 0.0
    if norms:
        shapes = [[8, *(96 if dim < 0 else dim for dim in each.shape[1:])] for each in inputs]
        with paddle.no_grad():
            model(*map(paddle.randn, shapes))
    model.eval()
    return model


def export(name: str, folder: Path) -> None:
    paddle.seed(0)
    make, inputs = (MODELS | BY_NAME_ONLY)[name]
    with paddle.utils.unique_name.guard():
        static = paddle.jit.to_static(as_if_trained(make(), inputs), inputs, full_graph=True)
        paddle.jit.save(static, str(folder / "inference"))
    if name in PROFILES:  # JSON is YAML too
        stated = {"Hpi": {"backend_configs": {"paddle_infer": PROFILES[name]}}}
        (folder / "inference.yml").write_text(json.dumps(stated))


if __name__ == "__main__":
    for name in sys.argv[2:] or MODELS:
        export(name, Path(sys.argv[1], name))

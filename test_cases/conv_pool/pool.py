"""What the poolings share."""

from functools import partial

from hypothesis import assume

import trt_ut as t

from ..sizes import feature_map


def _adapts_to_the_feed(case: t.Case, *, to_one: bool) -> bool:
    """Whether adaptive windows follow a height and a width that both vary, in a usual case."""
    attrs = case.attrs
    if not attrs["adaptive"] or attrs["global_pooling"] or attrs["data_format"].endswith("C"):
        return False
    usual = case.precision != "int8" and not case.device_inputs and len(attrs["paddings"]) < 4
    return usual and case.input("X").shape[-2:] == (-1, -1) and to_one == (max(attrs["ksize"]) == 1)


class PoolTest(t.TrtLayerAutoScanTest):
    large_cases = True
    empty_cases = True
    huge_cases = True
    must_draw = [partial(_adapts_to_the_feed, to_one=each) for each in (False, True)]
    spatial = 2
    #: "last" is channels-last, and "ends" gives each end of an axis a padding of its own.
    forms = [*[""] * 160, "last", "ends", "last ends", "last ends"]
    no_effect = {"use_cudnn": "It chooses between kernels that compute the same."}

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        axes = range(self.spatial)
        # Selection evens out switches, so those that lead away from plain windows are drawn seldom.
        adaptive = [*["adaptive"] * 7, *["adaptive to one"] * 3]  # the latter ends a classifier
        kind = draw.choice(*["window"] * 130, *adaptive, "global", "global", "global adaptive")
        pooling_type, exclusive = draw.choice("max", "avg"), not draw.flag()
        # Paddle's adaptive maximum slides plain windows, even past the input's end.
        pooling_type = "avg" if "adaptive" in kind else pooling_type
        assume(draw.values == "plain" or pooling_type == "avg")  # a maximum has no sum to overflow
        algorithm = draw.choice(*["EXPLICIT"] * 22, "SAME", *["VALID"] * 5)
        overhang, wide = draw.flag(8), draw.flag(25)
        form = draw.choice(*self.forms)
        channels_last, both_ends, dense = "last" in form, "ends" in form, draw.flag(30)
        algorithm = "EXPLICIT" if "explicit" in form else algorithm
        rounds = kind == "window" and algorithm != "SAME" and not dense and not form
        ceil_mode = draw.flag(12 if rounds else 60)
        dtype = "float64" if draw.flag(50) else "float32"
        # Models fix some sizes and leave others open, such as the length alone for a spectrogram.
        open_axes = draw.choice(axes, *[axes[:1]] * 6, axes[-1:])
        if kind.startswith("adaptive"):  # it serves images of any size, or a classifier's one
            open_axes = draw.choice(axes[:0], axes[:0], open_axes, *[axes] * 3)
        if draw.large:
            open_axes = axes[:0]
        kernel, strides, paddings = [], [], []
        sizes: list[int | t.Dim] = []
        for axis in axes:
            window, stride = draw.choice(1, *[2, 3] * 12, 4, 4, 4), draw.choice(1, *[2, 2, 3] * 12)
            stride = 1 if dense else stride
            # A window that holds no element has no maximum and no mean. So padding is narrower
            # than the window, and rounding up must not start a window past the input's end.
            stride = min(stride, window) if ceil_mode else stride
            most = min(window - stride if ceil_mode else window - 1, 2 if wide else 1)
            ends = [draw.integer(0, most), draw.integer(0, most)]
            # A window may overhang the input by less than a stride: Paddle pools what there is.
            least = max(window - stride + 1, 1) if overhang else window
            size = draw(t.dims(1, 2 if overhang else 7 - self.spatial)) + (least - 1)
            padded = size.opt + (0 if algorithm == "VALID" else 2 * ends[0])
            if ceil_mode and not axis and (padded - window) % stride == 0:
                size += 1  # or there would be nothing to round
            if "adaptive" in kind:
                window = 1 if "one" in kind else draw.choice(2, 2, 3, 3, 1, 4)
                size *= 1 if draw.flag(3) else window  # converters are right for even windows
            kernel.append(window)
            strides.append(stride)
            paddings += ends if both_ends else ends[:1]
            sizes.append(size if axis in open_axes else size.opt)
        fixed: tuple[int | t.Dim, ...] = (1, 2, 3)
        batch = draw.choice(*fixed * 2, draw(t.dims(1, 3)))
        channels = draw.choice(*fixed * 5, draw(t.dims(1, 4)))
        batch, channels, *sizes = feature_map(draw, batch, channels, *sizes)
        draw.never_empty(*sizes)
        shape: tuple[int | t.Dim, ...]
        shape = (batch, *sizes, channels) if channels_last else (batch, channels, *sizes)
        layout = "DHW"[-self.spatial :]
        return self.program(
            X=t.TensorConfig(shape, dtype),
            pooling_type=pooling_type,
            ksize=kernel,
            strides=strides,
            paddings=paddings,
            padding_algorithm=algorithm,
            ceil_mode=ceil_mode,
            exclusive=exclusive,
            global_pooling="global" in kind,
            adaptive="adaptive" in kind,
            data_format=f"N{layout}C" if channels_last else f"NC{layout}",
        )

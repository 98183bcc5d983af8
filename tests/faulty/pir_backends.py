"""Backends that run a case as PIR in native Paddle."""

import os
from dataclasses import replace
from pathlib import Path

from trt_ut import Backend, BackendInfo, Case, DeclinedError, Engine
from trt_ut.backends.paddle.model import core, widen
from trt_ut.backends.paddle.pir.importer import read_pir_model
from trt_ut.backends.paddle.pir.translation import Translation, TranslationError, check_translation
from trt_ut.backends.paddle.predictor import native_predictor
from trt_ut.backends.paddle.reference import Reference
from trt_ut.core.files import dump_case, parse_case
from trt_ut.core.pir import pir_ops
from trt_ut.core.saved import ModelFiles


def check_each_feed(job):
    native = native_predictor(job.case, job.single, gpu=False)
    for feed in map(widen, job.case.feeds):
        check_translation(job, feed, native.run(feed))


class PirNative(Backend):
    """The real translator and native Paddle. It declines a case that lacks its op's PIR name."""

    def start(self):
        return BackendInfo({}, precisions=("fp32",), device_inputs=True)

    def build(self, job, folder):
        translation = Translation(job, single=True)
        names = set(translation.op_names)
        if not names & pir_ops(job.case.op.type):
            raise DeclinedError(f"it became {sorted(names)}")
        check_each_feed(job)
        return Engine(lambda feed: translation.run(widen(feed)))


class FaultyPir(Backend):
    """Native Paddle on a whole PIR program. With FAULTY_SWAPS, each softmax takes axis 1."""

    _of_source = True

    def start(self):
        return BackendInfo({}, takes_pir=True)

    def build(self, job, folder):
        translation = Translation(job, single=True)
        for op in translation.body if os.environ.get("FAULTY_SWAPS") else ():
            if op.name() == "pd_op.softmax":
                op.set_int_attr("axis", 1)
        return in_single(translation, job)


class PirSaved(Backend):
    """Translates a case, saves it as Paddle 3 does, and runs the case that is read from that."""

    def start(self):
        return BackendInfo({}, precisions=("fp32",), device_inputs=True)

    def build(self, job, folder):
        case = job.case
        try:
            check_each_feed(job)
        except TranslationError as error:
            raise DeclinedError(str(error), excused=True) from None
        files = ModelFiles(folder / "model.json", Path(job.single.write(folder)[1]))
        program = Translation(job, single=True).program
        core.serialize_pir_program(program, str(files.program))
        model = read_pir_model(files if case.weights else replace(files, params=None))
        feeds = [widen(feed) for feed in case.feeds]
        saved = Case(model.ops, model.outputs, feeds, model.weights, profile=case.ranges)
        prepared = Reference(gpu=False).prepare(parse_case(dump_case(saved)))
        if not prepared.job:
            raise DeclinedError(prepared.detail, excused=True)
        return in_single(Translation(prepared.job, single=True), job)


def in_single(translation, job):
    def run(feed):
        arrays = zip(job.case.outputs, translation.run(widen(feed)).values(), strict=True)
        return {name: array.astype(job.output_dtypes[name]) for name, array in arrays}

    return Engine(run)

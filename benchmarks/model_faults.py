"""How many faults that are planted for the ten models `model` names at the right op.

A fault is a small edit to a copy of Paddle 3's converters, on a line that the model runs, or a
spoilt result of a pass. It is drawn again unless it breaks the model's whole network, or moves an
output by over 1e-4 of its largest value. Every second run has two faults at once.

The right ops are those whose layers the fault changes, or may have changed if the conversion ends
early. Any other op that a finding names is innocent. For a pass, the pass must be named too.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import planted
from faults import Fault, copy_converters, faults_in

from trt_ut.backends.paddle.pir.source import PACKAGE, functions
from trt_ut.core.graph import needed_from_others, part_of
from trt_ut.core.inference_yml import stated_beside
from trt_ut.core.options import Options
from trt_ut.core.results import Results, decode
from trt_ut.core.saved import model_files
from trt_ut.execute.executor import Executor
from trt_ut.generate.model_inputs import model_case
from trt_ut.generate.model_parts import parts_of
from trt_ut.targets.model_lanes import usage_of
from trt_ut.workers.serve import REFERENCE

SHAPES = {
    "segmenter": ["x=1:1:2,3,48:70:128,48:101:128"],
    "encoder": ["ids=1:2:4,4:16:64"],
    "ponderer": ["x=1:2:4,2:8:16,16"],
}
CHANGE = 1e-4
IN_A_PASS = 0.5  # the share of the faults, in a model whose passes do anything


@dataclass
class Plant:
    fault: Fault | tuple  # of a converter, or a pass with a shape and a way to spoil it
    right: set  # the places of the ops
    reach: set  # those of the ops that it could touch


class Model:
    """What converts of it, with the clean source."""

    def __init__(self, folder: Path, source: Path, executor: Executor, trials: Executor) -> None:
        self.folder, self.source, self._trials = folder, source, trials.pool(REFERENCE)
        files, self.shapes = model_files(folder), SHAPES.get(folder.name, [])
        saved, info = executor.read_model(files), executor.info("pir-network")
        cases = [model_case(saved, self.shapes, [], 0, stated_beside(files.program))]
        if saved.flow:
            visits = executor.follow(saved, cases[0].feeds, pir=True).visits
            parts = parts_of(saved.flow, saved.fixed_weights)
            cases = [case for part in parts for case in part.cases(visits, "fp32")]
        self.cases = [replace(c, usage=usage_of(c, info, whole=not saved.flow)) for c in cases]
        converted = {op for each in info.converters.values() for op in each.ops}
        out = {op.place for case in cases for op in case.ops if op.type not in converted}
        while True:
            self._jobs = [job for case in self.cases if (job := _job(case, out, executor))]
            self.clean = self.convert([])
            if not self.clean.error:
                break
            assert self.clean.refused and self.clean.last - out, self.clean.error
            out |= self.clean.last

    def convert(self, faults: list) -> planted.Converted:
        with tempfile.TemporaryDirectory() as copy:
            arguments = copy, self.plant(faults, Path(copy)), self._jobs
            reply = self._trials.call("apply", planted.convert, arguments, timeout=120)
        assert not reply.error, reply.error
        return reply.value or planted.Converted(error="it crashed or hung")

    def plant(self, faults: list, copy: Path) -> list[tuple]:
        """Returns those of the passes."""
        copy_converters(self.source, copy)
        edits = (each for each in faults if isinstance(each, Fault))
        for fault in sorted(edits, key=lambda each: -each.node.lineno):
            fault.plant(copy)
        return [each for each in faults if isinstance(each, tuple)]

    def draw(self, rng: random.Random, beside: list[Plant]) -> Plant:
        """One that touches no op of those `beside` it."""
        clean, ran = self.clean, set().union(*self.clean.lines.values())
        edits = {
            kind: own
            for kind, each in faults_in(self.source, functions(self.source / PACKAGE)).items()
            if (own := [f for f in each if (f.function.file, f.node.lineno) in ran])
        }
        in_a_pass = rng.random() < IN_A_PASS
        for attempt in range(1000):
            if in_a_pass and clean.shapes and attempt < 10:
                fault = (*rng.choice(sorted(clean.shapes)), rng.choice(sorted(planted.SPOILS)))
                reach = set(clean.lines)
            else:
                fault = rng.choice(edits[rng.choice(sorted(edits))])
                line = fault.function.file, fault.node.lineno
                reach = {place for place, lines in clean.lines.items() if line in lines}
                if any(reach & each.reach for each in beside):
                    continue
            faulty = self.convert([fault])
            right = {place for place in reach if faulty.layers.get(place) != clean.layers[place]}
            if isinstance(fault, tuple):
                reach = right = self._with_constants(right)
            if _changes(clean, faulty) and not any(reach & each.reach for each in beside):
                return Plant(fault, right or reach, reach)
        raise LookupError

    def _with_constants(self, places: set) -> set:
        """A folded constant is the work of the ops that made it, and shows in its reader."""
        for case in self.cases:
            own = [index for index, op in enumerate(case.ops) if op.place in places]
            read = [tensor for index in own for tensor in case.wiring.reads[index].values()]
            makers = case.wiring.needed_for(read, case.constant_ops)
            places = places | {case.ops[index].place for index in makers}
        return places

    def findings(self, plants: list[Plant]) -> list:
        with tempfile.TemporaryDirectory() as folder:
            in_passes = self.plant([each.fault for each in plants], Path(folder, "source"))
            command = [sys.executable, "-m", "trt_ut", "model", self.folder, "-j1"]
            command += ["--backend=planted", "--paddle-source=source"]
            command += [f"--shape={each}" for each in self.shapes]
            given = {"PLANTED": json.dumps(in_passes), "PYTHONPATH": str(Path(__file__).parent)}
            done = subprocess.run(command, cwd=folder, env=os.environ | given, capture_output=True)
            if done.returncode not in (0, 1):
                print(f"exit {done.returncode}: {(done.stderr or done.stdout)[-500:].decode()}")
                return []
            text = Path(folder, "trt-ut-report/results.json").read_text()
        return decode(text, Results).every_finding()


def _job(case, out: set, executor: Executor):
    kept = [index for index, op in enumerate(case.ops) if op.place not in out]
    part, _ = part_of(case, kept, executor.trace(case, needed_from_others(case, kept)))
    return part and executor.prepare(part, magnitudes=False).job


def _changes(clean: planted.Converted, faulty: planted.Converted) -> bool:
    if faulty.error:
        return not faulty.refused
    return not all(
        (a.shape, a.dtype) == (b.shape, b.dtype) and np.allclose(a, b, 0, CHANGE * np.abs(a).max())
        for a, b in zip(clean.outputs, faulty.outputs, strict=True)
    )


def score(model: Model, plants: list[Plant]) -> Counter[str]:
    culprits = [each.culprit for each in model.findings(plants) if each.culprit]
    named = [({*each.places, *each.alike}, each) for each in culprits]
    total = Counter(faults=len(plants), in_pairs=len(plants) * (len(plants) > 1))
    for plant in plants:
        passes = plant.fault[:1] if isinstance(plant.fault, tuple) else ()
        hits = [c for places, c in named if places & plant.right and {*passes} <= {*c.passes}]
        total.update(named=bool(hits), in_passes=len(passes))
        told = ", ".join(f"{c.name} at {len(c.places) + len(c.alike)}" for c in hits) or "MISSED"
        print(f"{model.folder.name}: {plant.fault}: {told} of {len(plant.right)} ops", flush=True)
    for places, culprit in named:
        for place in places.difference(*(each.right for each in plants)):
            total["innocent"] += 1
            print(f"{model.folder.name}: INNOCENT: {culprit.name} at {place}", flush=True)
    return total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="the root of Paddle 3's source")
    parser.add_argument("--models", type=Path, help="as export_models.py saved them; else it runs")
    parser.add_argument("--only", action="append", help="a model's name; may repeat")
    parser.add_argument("--fault-seed", type=int, default=0)
    given, total = parser.parse_args(), Counter[str]()
    source = given.source.absolute()
    options = Options(backend=("pir-network",), paddle_source=str(source))
    with tempfile.TemporaryDirectory() as made, Executor(options) as executor, Executor() as trials:
        if not given.models:
            export = [sys.executable, Path(__file__).with_name("export_models.py"), made]
            subprocess.run(export, check=True, capture_output=True)
        for program in sorted(Path(given.models or made).absolute().glob("*/inference.json")):
            if given.only and program.parent.name not in given.only:
                continue
            model = Model(program.parent, source, executor, trials)
            rng = random.Random(f"{given.fault_seed} {program.parent.name}")
            total += score(model, [model.draw(rng, [])])
            pair: list[Plant] = []
            while len(pair) < 2:
                try:
                    pair.append(model.draw(rng, pair))
                except LookupError:  # the first leaves no room
                    pair = []
            total += score(model, pair)
    print(
        "Of {faults} faults, {in_passes} in passes and {in_pairs} in pairs, {named} are named at "
        "the right op. {innocent} innocent ops are named.".format_map(total)
    )


if __name__ == "__main__":
    main()

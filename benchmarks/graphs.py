"""How valid, how varied and how quick to draw the random graphs are."""

import argparse
import itertools
import time
from collections import Counter

from trt_ut.core.case import Case
from trt_ut.core.options import Options
from trt_ut.core.outcomes import Outcome
from trt_ut.core.wiring import GIVEN
from trt_ut.execute.executor import Executor
from trt_ut.targets.choose import chosen_targets


def forms(case: Case) -> dict[str, bool]:
    wiring, ops = case.wiring, case.ops
    sources = [{t.writer for t in reads.values()} - {GIVEN} for reads in wiring.reads]
    shared = [t for t in wiring.readers if len(set(wiring.readers[t])) > 1]
    written = [t.name for each in wiring.writes for t in each]
    return {
        "branches": any(t.writer != GIVEN for t in shared),
        "joins": any(len(each) > 1 for each in sources),
        "repeats an op": len({op.type for op in ops}) < len(ops),
        "uses a weight twice": any(t.name in case.weights for t in shared),
        "writes a name again": len(set(written)) < len(written),
        "fetches an intermediate": any(t in wiring.readers for t in wiring.fetched),
        "has an op of weights alone": any(set(op.input_names) <= set(case.weights) for op in ops),
        "reads a shape": any(ops[i].type == "shape" for each in sources for i in each),
        "has a dim that varies": any(-1 in shape for shape in case.input_shapes.values()),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graphs", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    start = time.monotonic()
    shares = chosen_targets(Options(graphs=True, examples=given.graphs, seed=given.seed), [])
    each_share = -(-given.graphs // len(shares))
    cases = [c.case for share in shares for c in itertools.islice(share.candidates(), each_share)]
    print(f"{len(cases)} graphs, {1000 * (time.monotonic() - start) / len(cases):.0f} ms each")
    pairs = {
        (case.ops[tensor.writer].type, case.ops[index].type)
        for case in cases
        for index, reads in enumerate(case.wiring.reads)
        for tensor in reads.values()
        if tensor.writer != GIVEN
    }
    print(f"{len({op.type for case in cases for op in case.ops})} op types, {len(pairs)} pairs")
    print("sizes:", sorted(Counter(len(case.ops) for case in cases).items()))
    for form, count in Counter(
        k for case in cases for k, has in forms(case).items() if has
    ).items():
        print(f"{count / len(cases):6.1%} {form}")
    with Executor() as executor:
        prepared = (executor.prepare(case) for case in cases)
        failed = Counter((each.outcome, each.detail[:120]) for each in prepared if not each.job)
    invalid = sum(n for (outcome, _), n in failed.items() if outcome is Outcome.INVALID)
    print(f"{1 - invalid / len(cases):.2%} valid")
    for (outcome, detail), count in failed.most_common(8):
        print(f"{count:5} {outcome}: {detail}")


if __name__ == "__main__":
    main()

"""What selection buys: the 25 best-ranked cases of each op, beside Hypothesis's own first 25.

It counts the features and pairs of features that each sample covers, and the mutants it catches.
"""

import argparse
import itertools
from collections import Counter

from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

from trt_ut import Case, Draw
from trt_ut.core.options import Options
from trt_ut.engine.target import Target
from trt_ut.execute.executor import Executor
from trt_ut.generate.coverage import coverage_features
from trt_ut.mutation.sharpness import measure
from trt_ut.targets.choose import chosen_targets

EXAMPLES = 25


def hypothesis_first(target: Target) -> list[Case]:
    cases = []

    @seed(0)
    @settings(
        max_examples=EXAMPLES,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(st.data())
    def collect(data):
        cases.append(target.candidates().build(Draw(data.draw)))

    collect()
    return cases


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=1, help="take every N-th op")
    targets = chosen_targets(Options(shard=(1, parser.parse_args().every)), [])
    totals = {"Hypothesis's first": Counter(), "ranked": Counter()}
    with Executor(Options(backend=(), timeout=20)) as executor:
        for target in targets:
            ranked = [each.case for each in target.candidates().first_pool()[:EXAMPLES]]
            for total, cases in zip(
                totals.values(), (hypothesis_first(target), ranked), strict=True
            ):
                features = [sorted(coverage_features(case).items()) for case in cases]
                pairs = {pair for each in features for pair in itertools.combinations(each, 2)}
                result = measure(target, cases, executor)
                total["features"] += len({feature for each in features for feature in each})
                total["pairs"] += len(pairs)
                total["mutants caught"] += len(result.caught)
                total["mutants missed"] += len(result.missed)
    for name, total in totals.items():
        print(f"{name} {EXAMPLES}, over {len(targets)} ops: {dict(total)}")


if __name__ == "__main__":
    main()

"""Where a fault lies, from what the same case does on the other backends."""

from collections.abc import Mapping

from ..backends.registry import backend_class
from ..core.outcomes import Outcome


def attribute(outcomes: Mapping[str, Outcome]) -> str:
    """`outcomes` maps each backend to the case's outcome there. Empty if they do not tell."""
    routes = {name: backend_class(name).route for name in outcomes}
    failed = [routes[name] for name, seen in outcomes.items() if seen.failure and routes[name]]
    passed = [routes[name] for name, seen in outcomes.items() if seen is Outcome.PASS]
    if not failed or len(failed) + len(passed) < 2:
        return ""
    cleared = {step for route in passed for step in route}
    suspects = [[step for step in route if step not in cleared] or [*route] for route in failed]
    if shared := [step for step in suspects[0] if all(step in others for others in suspects)]:
        return " or ".join(shared)
    separate = " and ".join(dict.fromkeys(steps[0] for steps in suspects))
    alone = "" if passed else "; or else native Paddle, since no backend agrees with it"
    return separate + alone

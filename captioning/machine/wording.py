"""What `check_machine` prints."""

from collections import Counter
from collections.abc import Sequence

from captioning.machine.checking import Outcome, Side

_COLUMNS = "{:<19}{:<9}{:<27}{:<27}{}"


def heading() -> str:
    return _COLUMNS.format("Step", "Result", "Processor", "Accelerator", "Speed-up")


def lines_of(outcome: Outcome) -> list[str]:
    speed_up = f"{outcome.speed_up:.1f}×" if outcome.speed_up else ""
    sides = _side(outcome.processor), _side(outcome.accelerator)
    lines = [_COLUMNS.format(outcome.step, outcome.state, *sides, speed_up).rstrip()]
    for each in outcome.comparisons:
        verdict = "within" if each.agrees else "OVER"
        lines.append(f"    {each.of}: {each.measure} {each.value:.2g}, {verdict} {each.limit:g}")
    if outcome.reason:
        lines.append(f"    {outcome.reason}")
    return lines


def _side(side: Side | None) -> str:
    return f"{side.seconds:.3f} s {side.note} " if side else ""


def summary(outcomes: Sequence[Outcome]) -> str:
    counts = Counter(each.state for each in outcomes)
    return f"Steps: {', '.join(f'{state} {count}' for state, count in counts.items())}."

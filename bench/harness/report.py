"""Interleaved rounds, and their medians as rows of a Markdown table."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from statistics import median

from harness.servers import Figures

# Each figure's value in each round.
Series = dict[str, list[float]]


def short(number: float) -> str:
    """Three significant digits."""
    if number == 0:
        return "0"
    places = 2 - math.floor(math.log10(abs(number)))
    return f"{round(number, places):,.{max(places, 0)}f}"


def _spread(values: Sequence[float], unit: str) -> str:
    extremes = f" ({short(min(values))} to {short(max(values))})" if len(values) > 1 else ""
    return f"{short(median(values))}{unit}{extremes}"


@dataclass
class Ratio:
    work: str
    values: list[float]
    target: float


@dataclass
class Report:
    rounds: int
    soak_s: int
    # Those with a target, each at the last size that was reported.
    ratios: dict[str, Ratio] = field(default_factory=dict)

    def interleave(self, *runs: Callable[[], Figures]) -> list[Series]:
        """Calls each once in a round, and begins each round with another."""
        results: list[Series] = [{} for _ in runs]
        for first in range(self.rounds):
            for turn in range(first, first + len(runs)):
                for name, value in runs[turn % len(runs)]().items():
                    results[turn % len(runs)].setdefault(name, []).append(value)
        return results

    def heading(self, title: str) -> None:
        print(f"\n## {title}\n")
        self._row("Work", "Size", "gcsd", "Other", "Times better", "Target")
        self._row(*["---"] * 6)

    def compare(
        self,
        work: str,
        size: int,
        values: tuple[Sequence[float], Sequence[float]],
        unit: str,
        target: float | None = None,
    ) -> None:
        """Takes ours and the other's. More is better only for a rate. A ratio is of one round."""
        ours, theirs = values
        is_rate = unit.endswith("/s")
        ratios = [a / b if is_rate else b / a for a, b in zip(ours, theirs, strict=True)]
        verdict = ""
        if target:
            self.ratios[work] = Ratio(work, ratios, target)
            verdict = f"{target:g}x" + ("" if median(ratios) >= target else ", **missed**")
        medians = [short(median(side)) + unit for side in values]
        self._row(work, f"{size:,}", *medians, _spread(ratios, "x"), verdict)

    def state(
        self, work: str, size: int, values: Sequence[float], unit: str, limit: float | None = None
    ) -> None:
        """For a figure that has no counterpart."""
        verdict = ""
        if limit:
            verdict = f"{limit:g}{unit}" + ("" if median(values) <= limit else ", **missed**")
        self._row(work, f"{size:,}", _spread(values, unit), "", "", verdict)

    def _row(self, *cells: str) -> None:
        print("|", " | ".join(cells), "|", flush=True)

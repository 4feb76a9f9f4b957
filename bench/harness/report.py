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


@dataclass
class Report:
    rounds: int
    soak_s: int
    raylets: list[int]
    only_gcsd: bool
    patience_s: int
    # The headline ones, each at the last size that was reported.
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
        self.heading_of_sides(title, ("gcsd", "Other", "Times better"))

    def heading_of_sides(self, title: str, sides: Sequence[str]) -> None:
        print(f"\n## {title}\n")
        columns = ["Work", "Size", *sides]
        self._row(*columns)
        self._row(*["---"] * len(columns))

    def side_by_side(self, work: str, size: int, sides: list[list[float]], unit: str) -> None:
        """For work that a server may not get done, and then has no value for."""

        def cell(values: list[float]) -> str:
            failures = self.rounds - len(values)
            note = f", and not done {failures} times" if failures else ""
            return _spread(values, unit) + note if values else "Not done"

        self._row(work, f"{size:,}", *map(cell, sides))

    def compare(
        self,
        work: str,
        size: int,
        values: tuple[Sequence[float], Sequence[float]],
        unit: str,
        *,
        headline: bool = False,
    ) -> None:
        """Takes ours and the other's. More is better only for a rate. A ratio is of one round."""
        ours, theirs = values
        is_rate = unit.endswith("/s")
        ratios = [a / b if is_rate else b / a for a, b in zip(ours, theirs, strict=True)]
        if headline:
            self.ratios[work] = Ratio(work, ratios)
        medians = [short(median(side)) + unit for side in values]
        self._row(work, f"{size:,}", *medians, _spread(ratios, "x"))

    def state(self, work: str, size: int, values: Sequence[float], unit: str) -> None:
        """For a figure that has no counterpart."""
        self._row(work, f"{size:,}", _spread(values, unit), "", "")

    def _row(self, *cells: str) -> None:
        print("|", " | ".join(cells), "|", flush=True)

# SPDX-License-Identifier: Apache-2.0
"""Commands that print one figure, run in rounds beside each other."""
import math
import os
from dataclasses import dataclass, field

from running import UNBOUND, figures_of


@dataclass
class Measurement:
    """A command that prints a figure, and the least that it has printed so far."""

    command: list[str]
    variables: dict[str, str] = field(default_factory=dict)
    best: float = math.inf

    def repeat(self) -> None:
        environment = {**UNBOUND, **os.environ, **self.variables}
        self.best = min(self.best, figures_of(self.command, environment)[0])


Plan = dict[tuple[str, str], Measurement]  # by what is measured, then by tool


def measure(measurements: Plan, rounds: int) -> None:
    for _ in range(max(rounds, 1)):
        for measurement in measurements.values():
            measurement.repeat()


def print_table(measurements: Plan, tools: list[str]) -> None:
    print("| | " + " | ".join(tools) + " |\n|---|" + "---:|" * len(tools))
    for what in dict.fromkeys(what for what, _ in measurements):
        figures = [measurements.get((what, tool)) for tool in tools]
        cells = [f"{figure.best:,.1f}" if figure else "" for figure in figures]
        print(f"| {what} | " + " | ".join(cells) + " |")

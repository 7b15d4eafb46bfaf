#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Compares what quern predicts that a change will pay with what it really pays.

A machine's cores change pace from minute to minute, and the truth with them. So real changes and
predictions take turns, and each figure is a median. The case "gpu" needs a Kokkos for one.
"""
import argparse
import json
import os
import re
import shutil
import statistics
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from running import DEV_BUILD, figures_in, in_turns, output_of
from targets import Target, check

PIECES = ["long", "middle"]
REAL, BY_LABEL, BY_FUNCTION, WHAT_IF, COZ = COLUMNS = (
    "Really",
    "causal",
    "causal, on its function",
    "--what-if",
    "Coz",
)
Row = dict[str, list[float]]  # the gains of all rounds, by column


@dataclass
class Predictor:
    """Predicts the gains of making each of some targets of one command faster."""

    quern: Path
    command: list[object]
    percent: int

    def report(self, *flags: str) -> Any:
        return json.loads(output_of(self.quern, "report", "run", "--json", *flags))

    def record(self, subcommand: str, *flags: str) -> None:
        output_of(self.quern, subcommand, "--force", "-o", "run", *flags, "--", *self.command)

    def by_experiment(self, targets: list[str]) -> list[float]:
        flags = [f"--speedups={self.percent}", "--budget=7s", "--tolerance=0.01"]
        self.record("causal", *flags, *(f"--target={target}" for target in targets))
        gains = {each["name"]: each["speedups"][0]["gain"] for each in self.report()["predictions"]}
        if None in gains.values():
            sys.exit(output_of(self.quern, "report", "run", "--causal"))
        return [gains[target]["value"] for target in targets]

    def by_replay(self, labels: list[str]) -> Iterator[float]:
        """A gain is taken as a part of the steps' time, as the real one is."""
        self.record("run", "--trace-threads")
        for label in labels:
            report = self.report(f"--what-if={label}={self.percent}")
            (step,) = [region for region in report["regions"] if region["name"] == "step"]
            (answer,) = report["what_if"]
            yield (answer["took_s"] - answer["would_take_s"]) / step["ranks"]["max_s"]


def step_under_coz(command: list[object], piece: str, percent: int) -> float:
    source = Path(__file__).with_suffix(".cpp")
    line = source.read_text().splitlines().index(f"PAYOFF_CHURN(churn_{piece})") + 1
    profile = Path("profile.coz")
    profile.unlink(missing_ok=True)
    flags = ["--fixed-line", f"{source.name}:{line}", "--fixed-speedup", percent]
    output_of("coz", "run", *flags, "---", *command)
    experiments = re.findall(r"\tduration=(\d+).*\n.*\tdelta=(\d+)", profile.read_text())
    # The program's end cuts the last one short.
    return statistics.mean(int(duration) / int(visits) for duration, visits in experiments[:-1])


def arrangement(build: Path, case: str, rounds: int) -> dict[str, Row]:
    launcher = ["mpiexec", "-n", "2", "--bind-to", "core"] if case == "ranks" else []
    command: list[object] = [*launcher, build / "benchmarks/payoff", case, 600]
    predictor = Predictor(build / "bin/quern", command, 50)
    rows: dict[str, Row] = {piece: defaultdict(list) for piece in PIECES}
    for _ in range(rounds):
        for piece, gain in zip(PIECES, predictor.by_replay(PIECES)):
            rows[piece][WHAT_IF].append(gain)
        for piece, row in rows.items():
            row[REAL].append(figures_in(output_of(*command, piece, 50))[0])
            if case != "gpu":
                gains = predictor.by_experiment([piece, f"churn_{piece}"])
                row[BY_LABEL].append(gains[0])
                row[BY_FUNCTION].append(gains[1])
            if case in ("chain", "threads") and shutil.which("coz"):
                before, after = (step_under_coz(command, piece, percent) for percent in (0, 50))
                row[COZ].append(1 - after / before)
    return {f"{case}: {piece}, 50% faster": row for piece, row in rows.items()}


def solver(build: Path, rounds: int) -> dict[str, Row]:
    """With one material, -c sets how often one kernel repeats its work, and nothing else."""
    kernel = "equation of state, dear regions"
    sedov = build / "bin/quern-sedov"
    before, after = (
        Predictor(build / "bin/quern", [sedov, "-s", 30, "-i", 40, "-r", 1, "-c", cost], 0)
        for cost in (9, 4)
    )

    def ratio_of(figure: Callable[[Predictor], float], turn: int) -> float:
        old, new = in_turns(figure, [before, after], turn)
        return new / old

    def time_of_kernel(version: Predictor) -> float:
        """As a multiple of the other kernels', which takes the machine's pace out."""
        version.record("run")
        kernels = version.report()["kernels"]
        times = {each["label"]: each["total_s"] for each in kernels if each["calls"] >= 40}
        return float(times.pop(kernel) / sum(times.values()))

    def time_of_steps(version: Predictor) -> float:
        return figures_in(output_of(*version.command))[0]

    left = statistics.median(ratio_of(time_of_kernel, turn) for turn in range(7))
    before.percent = round(100 * (1 - left))
    row: Row = defaultdict(list)
    for _ in range(rounds):
        row[BY_LABEL] += before.by_experiment([kernel])
        row[WHAT_IF] += before.by_replay([kernel])
        row[REAL] += [1 - ratio_of(time_of_steps, turn) for turn in range(6)]
    return {f"quern-sedov: equation of state, {before.percent}% faster": row}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=DEV_BUILD)
    parser.add_argument("--rounds", type=int, default=9)
    usual = ["chain", "threads", "ranks", "sedov"]
    parser.add_argument("--cases", nargs="+", choices=[*usual, "gpu"], default=usual)
    arguments = parser.parse_args()

    build, rounds = arguments.build.resolve(), max(arguments.rounds, 1)
    print(f"| The program's gain, % | {' | '.join(COLUMNS)} |\n|---|{'---:|' * len(COLUMNS)}")
    targets: list[Target] = []
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for case in arguments.cases:
            rows = solver(build, rounds) if case == "sedov" else arrangement(build, case, rounds)
            for name, gains in rows.items():
                row = {column: statistics.median(each) for column, each in gains.items()}
                cells = [f"{100 * row[column]:.1f}" if column in row else "" for column in COLUMNS]
                print(f"| {name} | {' | '.join(cells)} |", flush=True)
                error = max(abs(gain - row[REAL]) for key, gain in row.items() if key != COZ)
                targets.append((f"{name}: quern's greatest error, points", 100 * error, 3))
    return check(targets)


if __name__ == "__main__":
    sys.exit(main())

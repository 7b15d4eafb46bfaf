#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Compares what quern predicts that a change will pay with what it really pays.

A machine's cores change pace from minute to minute, and the truth with them. So real changes and
predictions take turns, and each figure is over all rounds. The case "gpu" needs a Kokkos for one.
"""
import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

from overhead import Target, check

VARIABLES = {
    "OMP_NUM_THREADS": "1",
    "OMP_PROC_BIND": "false",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
}
PIECES = "long", "middle"
REAL, BY_LABEL, BY_FUNCTION, WHAT_IF, COZ = COLUMNS = (
    "Really",
    "causal",
    "causal, on its function",
    "--what-if",
    "Coz",
)
Row = dict[str, float]  # gains, by column


def output_of(*command: object) -> str:
    words = [str(word) for word in command]
    result = subprocess.run(words, env={**VARIABLES, **os.environ}, text=True, capture_output=True)
    if result.returncode != 0:
        sys.exit(f"{' '.join(words)} failed:\n{result.stderr}")
    return result.stdout


def number_after(pattern: str, text: str) -> float:
    return float(re.findall(rf"^{pattern} +(-?[\d.]+)", text, re.MULTILINE)[0])


class Predictor:
    """Predicts the gain of making some targets of one command faster."""

    def __init__(self, quern: Path, command: list[object], targets: list[str], percent: int):
        self.quern, self.command, self.targets, self.percent = quern, command, targets, percent
        self.folder = Path(tempfile.mkdtemp(dir="."))
        self.replayed: dict[str, list[float]] = defaultdict(list)

    def report(self, run: str, *flags: str) -> Any:
        return json.loads(output_of(self.quern, "report", self.folder / run, "--json", *flags))

    def experiment(self, seconds: int) -> None:
        run = self.folder / "causal"
        flags = [f"--speedups={self.percent}", f"--budget={seconds}s", "--tolerance=0.01"]
        flags += [f"--target={target}" for target in self.targets]
        flags += ["--append"] if run.exists() else []
        output_of(self.quern, "causal", "-o", run, *flags, "--", *self.command)

    def by_experiment(self, target: str) -> float:
        (found,) = [each for each in self.report("causal")["predictions"] if each["name"] == target]
        return float(found["speedups"][0]["gain"]["value"])

    def replay(self, labels: list[str]) -> None:
        """A gain is taken as a part of the steps' time, as the real one is."""
        flags = ["--force", "-o", self.folder / "trace", "--trace-threads"]
        output_of(self.quern, "run", *flags, "--", *self.command)
        for label in labels:
            report = self.report("trace", f"--what-if={label}={self.percent}")
            (step,) = [region for region in report["regions"] if region["name"] == "step"]
            (answer,) = report["what_if"]
            saved = answer["took_s"] - answer["would_take_s"]
            self.replayed[label].append(saved / step["ranks"]["max_s"])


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
    command: list[object] = [*launcher, build / "benchmarks/payoff", case, 1000]
    functions = [f"churn_{piece}" for piece in PIECES]
    predictor = Predictor(build / "bin/quern", command, [*PIECES, *functions], 50)
    samples: dict[tuple[str, str], list[float]] = defaultdict(list)
    for _ in range(rounds):
        if case != "gpu":
            predictor.experiment(20)
        predictor.replay(list(PIECES))
        for piece in PIECES:
            samples[piece, REAL].append(number_after("result", output_of(*command, piece, 50)))
            if case in ("chain", "threads") and shutil.which("coz"):
                before, after = (step_under_coz(command, piece, percent) for percent in (0, 50))
                samples[piece, COZ].append(1 - after / before)
    rows: dict[str, Row] = {}
    for piece, function in zip(PIECES, functions):
        samples[piece, WHAT_IF] = predictor.replayed[piece]
        row = rows[f"{case}: {piece}, 50% faster"] = {
            column: statistics.mean(gains)
            for (own, column), gains in samples.items()
            if own == piece
        }
        if case != "gpu":
            row[BY_LABEL], row[BY_FUNCTION] = map(predictor.by_experiment, (piece, function))
    return rows


def solver(build: Path, rounds: int) -> dict[str, Row]:
    """With one material, -c sets how often one kernel repeats its work, and nothing else."""
    kernel = "equation of state, dear regions"
    quern = build / "bin/quern"
    before: list[object]
    after: list[object]
    before, after = (
        [build / "bin/quern-sedov", "-s", 30, "-i", 40, "-r", 1, "-c", cost] for cost in (9, 4)
    )

    def over_the_others(command: list[object]) -> float:
        output_of(quern, "run", "--force", "-o", "profile", "--", *command)
        kernels = json.loads(output_of(quern, "report", "profile", "--json"))["kernels"]
        times = {each["label"]: each["total_s"] for each in kernels if each["calls"] >= 40}
        return float(times.pop(kernel) / sum(times.values()))

    left = statistics.median(over_the_others(after) / over_the_others(before) for _ in range(7))
    predictor = Predictor(quern, before, [kernel], round(100 * (1 - left)))
    gains = []
    for _ in range(rounds):
        predictor.experiment(5)
        predictor.replay([kernel])
        for _ in range(10):
            times = [
                number_after(r"Elapsed time\s*=", output_of(*each)) for each in (before, after)
            ]
            gains.append(1 - times[1] / times[0])
    row = {
        REAL: statistics.median(gains),
        BY_LABEL: predictor.by_experiment(kernel),
        WHAT_IF: statistics.mean(predictor.replayed[kernel]),
    }
    return {f"quern-sedov: equation of state, {predictor.percent}% faster": row}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path(__file__).parent.parent / "build/dev")
    parser.add_argument("--rounds", type=int, default=5)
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
            for name, row in rows.items():
                cells = [f"{100 * row[column]:.1f}" if column in row else "" for column in COLUMNS]
                print(f"| {name} | {' | '.join(cells)} |", flush=True)
                error = max(abs(gain - row[REAL]) for key, gain in row.items() if key != COZ)
                targets.append((f"{name}: quern's greatest error, points", 100 * error, 3))
    return check(targets)


if __name__ == "__main__":
    sys.exit(main())

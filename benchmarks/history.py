#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Counts the planted steps that `quern history` finds in real noise.

It takes the last 300 of a folder's Google Benchmark files. Shuffling them removes their real
changes and keeps their noise. Of 200 of them, 30 series then get a step, each at a random result. A
finding within two results of the step is a hit, and any in another series is a false alarm.
"""
import argparse
import json
import random
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from running import DEV_BUILD, output_of
from targets import Target, check

KEPT, PLANTED = 200, 30
LEAST_FOUND = {1.2: 90, 1.1: 70}  # percent
SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0}
WITH_OTAVA = """
import json, sys
from otava.series import AnalysisOptions, Metric, Series
data = json.load(sys.stdin)
times = list(range(len(next(iter(data.values())))))
series = Series("all", None, times, {label: Metric(-1, 1.0) for label in data}, data, {})
found = series.analyze(AnalysisOptions()).change_points
print(json.dumps([[label, int(each.index)] for label in data for each in found[label]]))
"""

Result = tuple[Any, dict[str, float]]  # its machine's caches, and the seconds of each case
Found = list[tuple[str, int]]


def read_result(path: Path) -> Result:
    document = json.loads(path.read_text())
    times = {}
    seen: Counter[str] = Counter()
    for row in document["benchmarks"]:
        seen[row["name"]] += 1
        if not row.get("error_occurred"):
            times[f"{row['name']} ({seen[row['name']]})"] = (
                row["real_time"] * SECONDS[row["time_unit"]]
            )
    return document["context"]["caches"], times


def with_quern(build: Path, results: list[Result]) -> Found:
    with tempfile.TemporaryDirectory() as folder:
        for number, (caches, times) in enumerate(results):
            shared = {"iterations": 1, "time_unit": "s"}
            rows = [{"name": label, "real_time": time, **shared} for label, time in times.items()]
            document = {"context": {"caches": caches}, "benchmarks": rows}
            Path(folder, f"{number}.json").write_text(json.dumps(document))
        changes = json.loads(output_of(build / "bin/quern", "history", "--json", folder))["changes"]
    return [(change["label"], int(Path(change["source"]).stem)) for change in changes]


def with_otava(python: Path, results: list[Result]) -> Found:
    data = {label: [times[label] for _, times in results] for label in results[0][1]}
    command = [str(python), "-c", WITH_OTAVA]
    output = subprocess.check_output(command, input=json.dumps(data), text=True)
    return [(label, place) for label, place in json.loads(output)]


def score(
    find: Callable[[list[Result]], Found], results: list[Result], step: float, seeds: range
) -> tuple[float, float]:
    """The percentage of steps that were found, and the false alarms in 100 series."""
    labels = sorted(set.intersection(*(set(times) for _, times in results)))
    hits = alarms = 0
    for seed in seeds:
        luck = random.Random(seed)
        places = {label: luck.randrange(1, KEPT) for label in luck.sample(labels, PLANTED)}
        planted = []
        for number, (caches, times) in enumerate(luck.sample(results, KEPT)):
            factors = {label: step if number >= places.get(label, KEPT) else 1 for label in labels}
            planted.append((caches, {label: times[label] * factors[label] for label in labels}))
        found = find(planted)
        hits += len({label for label, place in found if abs(place - places.get(label, -9)) <= 2})
        alarms += sum(label not in places for label, _ in found)
    return 100 * hits / PLANTED / len(seeds), 100 * alarms / (len(labels) - PLANTED) / len(seeds)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pattern", default="Kokkos_PerformanceTest_Benchmark_*.json")
    parser.add_argument("--build", type=Path, default=DEV_BUILD)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--otava", type=Path, help="a Python that has apache-otava")
    arguments = parser.parse_args()

    results = [
        read_result(path) for path in sorted(arguments.folder.glob(arguments.pattern))[-300:]
    ]
    if len(results) < KEPT:
        sys.exit(f"{arguments.folder} has fewer than {KEPT} files that match {arguments.pattern}")
    seeds = range(arguments.seeds)
    targets: list[Target] = []
    for step, least in LEAST_FOUND.items():
        found, alarms = score(lambda each: with_quern(arguments.build, each), results, step, seeds)
        targets.append((f"steps of {step - 1:.0%} not found, of 100", 100 - found, 100 - least))
        targets.append(("false alarms beside them, in 100 series", alarms, 1))
        if arguments.otava:
            found, alarms = score(
                lambda each: with_otava(arguments.otava, each), results, step, seeds
            )
            print(f"Otava, steps of {step - 1:.0%}: {found:.1f}% found, {alarms:.1f} alarms in 100")
    return check(targets)


if __name__ == "__main__":
    sys.exit(main())

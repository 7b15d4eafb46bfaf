#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Times `quern history` on 2,000 results of 200 kernels, and on ten times as many.

The results are a real run's report, or Google Benchmark's JSON, with made-up times. Each kernel
has a step. Only the growth is a target, since the seconds depend on the machine.
"""
import argparse
import json
import random
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from running import DEV_BUILD, output_of
from targets import check

KERNELS = 200
Document = dict[str, Any]


def real_report(build: Path, folder: Path) -> Document:
    script = folder / "script"
    script.write_text(f"init\nrepeat {KERNELS} {{\nfor kernel-$i\n}}\nfinalize\n")
    quern = build / "bin/quern"
    output_of(quern, "run", "-q", "-o", folder / "run", "--", build / "tests/scripted", script)
    report: Document = json.loads(output_of(quern, "report", "--json", folder / "run"))
    return report


def as_report(report: Document, number: int, times: list[float]) -> str:
    """With one row to a line, as quern writes it."""
    report["processes"][0]["started_unix_s"] = 1.8e9 + number
    for kernel, seconds in zip(report["kernels"], times):
        kernel["executions"][0]["total_s"] = seconds
    members = []
    for key, value in report.items():
        is_table = isinstance(value, list) and value
        rows = [json.dumps(row, separators=(",", ":")) for row in (value if is_table else [value])]
        text = ",\n    ".join(rows)
        members.append(f'  "{key}": ' + (f"[\n    {text}\n  ]" if is_table else text))
    return "{\n" + ",\n".join(members) + "\n}\n"


def as_suite(times: list[float]) -> str:
    shared = {"run_type": "iteration", "repetitions": 1, "repetition_index": 0, "threads": 1}
    rows = [
        {"name": f"case/{index}", "run_name": f"case/{index}", "family_index": index, **shared}
        | {"iterations": 100, "real_time": seconds, "cpu_time": seconds, "time_unit": "s"}
        for index, seconds in enumerate(times)
    ]
    return json.dumps({"context": {"num_cpus": 4}, "benchmarks": rows}, indent=2)


def measure(build: Path, kind: str, count: int, page: Path | None) -> float:
    luck = random.Random(count)
    places = [luck.randrange(10, count - 10) for _ in range(KERNELS)]
    with tempfile.TemporaryDirectory() as scratch:
        report = real_report(build, Path(scratch))
        folder = Path(scratch, "history")
        folder.mkdir()
        for number in range(count):
            times = [luck.gauss(1e-3, 3e-5) * (1.2 if number >= place else 1) for place in places]
            text = as_report(report, number, times) if kind == "reports" else as_suite(times)
            (folder / f"{number}.json").write_text(text)
        mib = sum(file.stat().st_size for file in folder.iterdir()) / 2**20
        start = time.monotonic()
        flags = ["--json", "--html", page or Path(scratch, "page.html")]
        changes = json.loads(output_of(build / "bin/quern", "history", folder, *flags))["changes"]
        seconds = time.monotonic() - start
    print(f"{count} {kind} ({mib:.0f} MiB): {seconds:.1f} s, {len(changes)} changes", flush=True)
    return seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=DEV_BUILD)
    parser.add_argument("--results", type=int, default=2000)
    parser.add_argument("--page", type=Path, help="where to keep the last web page")
    arguments = parser.parse_args()
    targets = []
    for kind in ("suites", "reports"):
        counts = (arguments.results, 10 * arguments.results)
        few, many = (measure(arguments.build, kind, count, arguments.page) for count in counts)
        targets.append((f"{kind}: ten times the results, over the time of one", many / few, 12.0))
    return check(targets)


if __name__ == "__main__":
    sys.exit(main())

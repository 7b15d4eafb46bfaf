#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Measures the web page of two large runs, and what `quern top` costs the job that it watches."""
import argparse
import os
import pty
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

from running import AS_ROOT, DEV_BUILD, cost_of, find_recorder
from targets import Target, check

VIEWS = ["summary", "kernels", "flame", "memory", "ranks", "timeline"]


def seconds_to_show(page: Path, view: str) -> float:
    """From starting a browser until it has drawn the view and saved a picture of it."""
    with tempfile.TemporaryDirectory() as folder:
        flags = [
            "--headless",
            "--no-sandbox",
            f"--user-data-dir={folder}",
            "--window-size=1280,900",
        ]
        command = [
            "chromium",
            *flags,
            f"--screenshot={folder}/view.png",
            f"{page.as_uri()}#view={view}",
        ]
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        return time.perf_counter() - start


def page_of(build: Path, run: Path, name: str) -> list[Target]:
    page, empty = run.with_suffix(".html"), run.with_suffix(".empty.html")
    empty.touch()
    cost = cost_of(build / "bin/quern", "report", run, "--html", page)
    print(f"{name}: written in {cost.seconds:.1f} s")
    browser = min(seconds_to_show(empty, "") for _ in range(3))
    slowest = max(min(seconds_to_show(page, view) for _ in range(3)) for view in VIEWS)
    print(f"{name}: the slowest view takes {slowest:.2f} s, and an empty page {browser:.2f} s")
    return [
        (f"{name}: the page, MB", page.stat().st_size / 1e6, 10),
        (f"{name}: its slowest view beyond an empty page, s", slowest - browser, 2),
    ]


def pages(build: Path, folder: Path) -> list[Target]:
    direct, recorder = build / "benchmarks/direct_calls", find_recorder(build)
    record = [build / "bin/quern", "run", "--quiet", "-o"]
    for command in (
        [*record, folder / "one", "--", direct, "kernel", recorder, "500", "20", "20", "1"],
        [*record, folder / "events", "--trace-mib=1024", "--", direct, "memory", recorder, "100"],
    ):
        subprocess.run([str(word) for word in command], check=True, capture_output=True)
    (profile,) = (folder / "one").glob("*.qprof")
    subprocess.run(
        [build / "benchmarks/clone_ranks", profile, folder / "ranks", "1000"], check=True
    )
    return page_of(build, folder / "ranks", "1,000 ranks") + page_of(
        build, folder / "events", "Ten million kernels"
    )


def drain(terminal: int) -> None:
    with suppress(OSError):
        while os.read(terminal, 65536):
            pass


def seconds_of_job(build: Path, run: Path, is_watched: bool) -> float:
    """The job keeps every core busy, so the watcher has none to itself."""
    quern, cores = build / "bin/quern", str(len(os.sched_getaffinity(0)))
    job = ["mpiexec", "-n", cores, build / "tests/advice/twins", "rank-imbalance", "mended", "1000"]
    command = [str(word) for word in (quern, "run", "--quiet", "-o", run, "--", *job)]
    environment = {**AS_ROOT, **os.environ}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as recording:
        while not (run / "run.json").exists():
            if recording.poll() is not None:
                sys.exit(f"{' '.join(command)} ended with {recording.returncode} and left no run")
            time.sleep(0.01)
        if is_watched:
            ours, theirs = pty.openpty()
            threading.Thread(target=drain, args=[ours], daemon=True).start()
            top = [str(quern), "top", str(run)]
            subprocess.run(top, stdin=theirs, stdout=theirs, env={"TERM": "xterm"}, check=True)
            os.close(theirs)
        return max(map(float, recording.communicate()[0].split()))


def watching(build: Path, folder: Path, pairs: int) -> list[Target]:
    ratios = []
    for pair in range(pairs):
        order = (pair % 2 == 0, pair % 2 != 0)
        times = {each: seconds_of_job(build, folder / f"{pair}-{each}", each) for each in order}
        ratios.append(times[True] / times[False])
    low, median, high = statistics.quantiles(ratios)
    print(f"Watched over unwatched: {median:.3f}, with quartiles {low:.3f} and {high:.3f}")
    return [("A job under quern top, over unwatched", median, 1.01)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=DEV_BUILD)
    parser.add_argument("--pairs", type=int, default=30)
    parser.add_argument("--only", choices=["pages", "top"])
    arguments = parser.parse_args()
    build = arguments.build.resolve()
    targets = []
    with tempfile.TemporaryDirectory() as folder:
        if arguments.only != "top":
            targets += pages(build, Path(folder))
        if arguments.only != "pages":
            targets += watching(build, Path(folder), max(arguments.pairs, 2))
    return check(targets)


if __name__ == "__main__":
    sys.exit(main())

# SPDX-License-Identifier: Apache-2.0
"""Runs the programs that the benchmarks measure, in turns, and reads their figures."""
import argparse
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple, TypeVar

Side = TypeVar("Side")

DEV_BUILD = Path(__file__).parent.parent / "build/dev"

# The user's own variables win over these.
ONE_THREAD = {"OMP_NUM_THREADS": "1"}
UNBOUND = {"OMP_PROC_BIND": "false"}
AS_ROOT = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}


def find_recorder(build: Path) -> str:
    recorder = next(build.glob("lib*/**/quern/libquern.so"), None)
    if recorder is None or not (build / "benchmarks/direct_calls").exists():
        sys.exit(f"{build} has no benchmarks; build them with: cmake --build --preset dev")
    return str(recorder)


def as_kokkos_tool(library: str) -> dict[str, str]:
    """The variables that make a Kokkos load it, before 3.7 and since."""
    return {"KOKKOS_PROFILE_LIBRARY": library, "KOKKOS_TOOLS_LIBS": library}


def existing_file(text: str) -> Path:
    if not Path(text).is_file():
        raise argparse.ArgumentTypeError(f"{text} is not a file")
    return Path(text).resolve()


def output_of(*command: object) -> str:
    """Of a command that must succeed. It runs in the current folder."""
    words = [str(word) for word in command]
    environment = {**ONE_THREAD, **UNBOUND, **AS_ROOT, **os.environ}
    result = subprocess.run(words, env=environment, text=True, capture_output=True)
    if result.returncode != 0:
        sys.exit(f"{' '.join(words)} failed:\n{result.stderr}")
    return result.stdout


class Cost(NamedTuple):
    seconds: float
    processor_seconds: float
    peak_mib: float


def cost_of(*command: object) -> Cost:
    """GNU time starts the command, since Linux counts a parent's memory in its child's peak."""
    with tempfile.NamedTemporaryFile("r") as peak_kib:
        before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
        output_of("time", "--format=%M", f"--output={peak_kib.name}", *command)
        seconds, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
        used = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        return Cost(seconds, used, int(peak_kib.read()) / 1024)


def figures_in(output: str) -> list[float]:
    """The numbers of a test program's "result" line, or the seconds of quern-sedov's steps."""
    found = re.search(r"^(?:result|Elapsed time\s*=)((?: +-?[\d.]+)+)", output, re.MULTILINE)
    return [float(word) for word in found[1].split()] if found else []


def figures_of(command: list[str], environment: Mapping[str, str] = os.environ) -> list[float]:
    """The command gets a folder of its own, since tools write into the current one."""
    with tempfile.TemporaryDirectory() as folder:
        result = subprocess.run(
            command, cwd=folder, env=environment, text=True, capture_output=True, errors="replace"
        )
    figures = figures_in(result.stdout)
    if not figures:
        sys.exit(f"{' '.join(command)} gave no result:\n{result.stderr}")
    return figures


def in_turns(measure: Callable[[Side], float], sides: list[Side], turn: int) -> list[float]:
    """A figure for each side, in their order. On odd turns the last is measured first."""
    order = -1 if turn % 2 else 1
    return [measure(side) for side in sides[::order]][::order]


def interval_of_median(values: list[float]) -> tuple[float, float]:
    """At 95%, from the places of the sorted values. It needs at least seven."""
    middle, spread = len(values) // 2, round(len(values) ** 0.5)
    return sorted(values)[middle - spread], sorted(values)[middle + spread]


def recording_environment(quern: Path, run: Path) -> dict[str, str]:
    """That of a command under quern run, for timing the command without its launcher."""
    command = [str(quern), "run", "--quiet", "-o", str(run), "--", "env", "-0"]
    listing = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return {line.partition("=")[0]: line.partition("=")[2] for line in listing.split("\0") if line}

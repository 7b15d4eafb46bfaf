#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Measures what the preloaded recorder adds to a short process with 200 shared libraries.

The libraries are generated. Each defines 500 functions and calls 500 of another's. The last is
linked to Open MPI and Kokkos, so that the recorder has those to wrap. The program records one
region. Each figure is the median of pairs of runs with and without the recorder.
"""
import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from running import DEV_BUILD, in_turns
from targets import Target, check

LIBRARIES = 200
FUNCTIONS = 500
INCLUDE = Path(__file__).resolve().parent.parent / "include"
PROGRAM = """
#include <dlfcn.h>
#include "quern/annotate.h"
int main(int argc, char** argv) {
  for (int index = 1; index < argc; ++index) if (!dlopen(argv[index], RTLD_LAZY)) return 1;
  quern_push_region("all");
  quern_pop_region();
}
"""


def real_libraries(build: Path) -> list[str]:
    program = build / "tests/mpi/sedov_openmpi"
    listing = subprocess.run(["ldd", program], capture_output=True, text=True, check=True).stdout
    return [word for word in listing.split() if word[0] == "/" and "ld-linux" not in word]


def generate(folder: Path, real: list[str]) -> dict[str, list[str]]:
    """The commands of a program that links the libraries, and of one that opens them."""

    def compile_to(name: str, source: str, *flags: str) -> str:
        path = str(folder / name)
        command = ["cc", "-xc", "-", "-xnone", "-o", path, "-Wl,--no-as-needed", *flags]
        subprocess.run(command, input=source, text=True, check=True)
        return path

    numbers = range(FUNCTIONS)
    shared = ("-shared", "-fPIC")
    base = compile_to("base.so", "".join(f"void base_{n}(void) {{}}" for n in numbers), *shared)
    callers = "".join(
        f"void base_{n}(void); void caller_{n}(void) {{ base_{n}(); }}" for n in numbers
    )
    first = Path(compile_to("0.so", callers, *shared, base))
    paths = [str(folder / f"{number}.so") for number in range(LIBRARIES - 1)]
    for path in paths[1:]:
        Path(path).write_bytes(first.read_bytes())
    paths.append(compile_to("last.so", "int last;", *shared, *real))
    flags = (f"-I{INCLUDE}", "-ldl")
    return {
        "linked": [compile_to("linked", PROGRAM, *flags, *paths)],
        "opened one by one": [compile_to("opener", PROGRAM, *flags), *paths],
    }


def recording_environment(quern: Path, run: Path) -> dict[str, str]:
    command = [str(quern), "run", "--quiet", "-o", str(run), "--", "env", "-0"]
    listing = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return {line.partition("=")[0]: line.partition("=")[2] for line in listing.split("\0") if line}


def time_ms(command: list[str], environment: dict[str, str]) -> float:
    start = time.perf_counter()
    _, status = os.waitpid(os.posix_spawn(command[0], command, environment), 0)
    if status != 0:
        sys.exit(f"{command[0]} failed")
    return 1e3 * (time.perf_counter() - start)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=DEV_BUILD)
    parser.add_argument("--rounds", type=int, default=100)
    arguments = parser.parse_args()

    targets: list[Target] = []
    with tempfile.TemporaryDirectory() as folder:
        recording = recording_environment(arguments.build / "bin/quern", Path(folder) / "run")
        environments = [dict(os.environ), recording]
        for way, command in generate(Path(folder), real_libraries(arguments.build)).items():
            pairs = [
                in_turns(lambda environment: time_ms(command, environment), environments, turn)
                for turn in range(max(arguments.rounds, 1))
            ]
            print(f"Libraries {way}: {statistics.median(pair[0] for pair in pairs):.1f} ms alone")
            added = statistics.median(recorded - alone for alone, recorded in pairs)
            targets.append((f"added with libraries {way}, ms", added, 5))
    return check(targets)


if __name__ == "__main__":
    sys.exit(main())

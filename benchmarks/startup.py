#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Measures what the preloaded recorder adds to a short process with 300 shared libraries.

The libraries are generated. Each defines 500 functions and calls 500 of another's. The last is
linked to Open MPI and Kokkos, so that the recorder has those to wrap. The program records one
region. Each figure is the median of pairs of runs with and without the recorder.

With --large it also measures a Kokkos program of over 500 MB that has those libraries, and the time
until quern run has printed its summary. Build that program first, as the target large_program.
"""
import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from running import DEV_BUILD, ONE_THREAD, UNBOUND, in_turns, recording_environment
from targets import Target, check

LIBRARIES = 300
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
    compile_to("libmany.so", "int many;", *shared, *paths[:-1])
    flags = (f"-I{INCLUDE}", "-ldl")
    return {
        "linked": [compile_to("linked", PROGRAM, *flags, *paths)],
        "opened one by one": [compile_to("opener", PROGRAM, *flags), *paths],
    }


def time_ms(command: list[str], environment: dict[str, str]) -> float:
    start = time.perf_counter()
    _, status = os.waitpid(os.posix_spawn(command[0], command, environment), 0)
    if status != 0:
        sys.exit(f"{command[0]} failed")
    return 1e3 * (time.perf_counter() - start)


def added_ms(command: list[str], environments: list[dict[str, str]], rounds: int) -> float:
    pairs = [
        in_turns(lambda environment: time_ms(command, environment), environments, turn)
        for turn in range(max(rounds, 1))
    ]
    print(f"{Path(command[0]).name}: {statistics.median(pair[0] for pair in pairs):.1f} ms alone")
    return statistics.median(recorded - alone for alone, recorded in pairs)


def summary_s(quern: Path, command: list[str], environment: dict[str, str], run: Path) -> float:
    """From the end of the command to the end of quern's."""
    timed = ["sh", "-c", '"$@" && date +%s.%N', "-", *command]
    words = [str(quern), "run", "--force", "-o", str(run), "--", *timed]
    result = subprocess.run(words, env=environment, capture_output=True, text=True, check=True)
    return time.time() - float(result.stdout)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=DEV_BUILD)
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("--large", type=Path, metavar="PROGRAM")
    arguments = parser.parse_args()

    quern = arguments.build / "bin/quern"
    targets: list[Target] = []
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update({**ONE_THREAD, **UNBOUND, "LD_LIBRARY_PATH": folder})
        environments = [dict(os.environ), recording_environment(quern, Path(folder) / "run")]
        for way, command in generate(Path(folder), real_libraries(arguments.build)).items():
            added = added_ms(command, environments, arguments.rounds)
            targets.append((f"added with libraries {way}, ms", added, 5))
        if arguments.large:
            command = [str(arguments.large), "computing", "1"]
            added = added_ms(command, environments, arguments.rounds)
            waits = [
                summary_s(quern, command, environments[0], Path(folder, "r")) for _ in range(5)
            ]
            targets.append(("added to the large program, ms", added, 20))
            targets.append(
                ("from its end to that of its summary, s", statistics.median(waits), 0.5)
            )
    return check(targets)


if __name__ == "__main__":
    sys.exit(main())

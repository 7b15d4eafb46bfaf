#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Measures how each export, the pack and the web page grow from 100 ranks to 1,000 and 10,000.

Each figure is the best of its rounds, which are interleaved. Times are the processor's, so waiting
for the disk is left out. The generated runs and an export take up to 3 GiB in $TMPDIR.
"""
import argparse
import os
import struct
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from running import DEV_BUILD, cost_of, find_recorder, output_of
from targets import Target, check

SIZES = 100, 1000, 10_000
RANKS_ON_A_HOST = 4

# For ten times the ranks. Linear growth takes 10, sorting and the caches add to it, and a
# square takes 100.
MOST_GROWTH = 20

OF_TOTALS = "cube hatchet pprof folded kp csv sqlite pack page".split()
OF_TRACES = "perfetto chrome otf2 events sqlite pack page".split()
COMMANDS = {
    "events": ["export", "--format", "csv", "--table", "events", "-o"],
    "pack": ["pack", "-o"],
    "page": ["report", "--html"],
}

# The layouts of src/format.
HEADER_BYTES, SEAL_AT, USED_BYTES_AT, RANK_AT = 512, 16, 24, 104
TEXT, METADATA, SPACE, CHUNK, PEER = 1, 2, 7, 13, 14
PEAK_IN_SPACE, RANK_IN_PEER = 24, 8
TEXT_HEAD_BYTES, CHUNK_HEAD_BYTES = 16, 40
WIDTH, SEND, RECEIVE = 0, 13, 14

Cloner = Callable[[Path, int], object]  # makes a run in a folder, of so many ranks


def coded(number: int) -> bytes:
    more = max(number.bit_length() + 2, 0) // 8
    return (number << 3 | more).to_bytes(more + 1, "little")


def split_at_peers(records: bytes) -> list[tuple[bytes, int]]:
    """The pieces of a trace between the peers of its messages. With each comes whether the next
    peer is the rank after (1) or before (-1), or 0 at the end."""
    at = start = width = 0
    pieces = []

    def number() -> int:
        nonlocal at
        first, at = at, at + (records[at] & 7) + 1
        return int.from_bytes(records[first:at], "little") >> 3

    while at < len(records):
        head = number()
        if not head & 1 or head >> 1 & (1 << width) - 1:
            continue
        kind, count = divmod(records[at], 8)
        at += 1
        for place in range(count):
            before, value = at, number()
            if kind == WIDTH:
                width = value
            if kind in (SEND, RECEIVE) and place == 1:
                pieces.append((records[start:before], 1 if kind == SEND else -1))
                start = at
    return [*pieces, (records[start:], 0)]


class Profile:
    """A recorded profile, to be copied with another rank, host, peers and labels."""

    def __init__(self, path: Path) -> None:
        file = path.read_bytes()
        self.file = file[: struct.unpack_from("<Q", file, USED_BYTES_AT)[0]]
        self.rank: int = struct.unpack_from("<i", file, RANK_AT)[0]
        self.pieces = {}
        for at in self.blocks(CHUNK):
            start = at + CHUNK_HEAD_BYTES
            (length,) = struct.unpack_from("<I", file, start - 4)
            self.pieces[start] = split_at_peers(file[start : start + length])
        self.spaces, self.peers = list(self.blocks(SPACE)), list(self.blocks(PEER))
        self.labels = {self.text(at): at for at in self.blocks(TEXT)}
        self.keys = {self.text(at).split(b"\0")[0].decode(): at for at in self.blocks(METADATA)}

    def blocks(self, wanted: int) -> Iterator[int]:
        at = HEADER_BYTES
        while at < len(self.file):
            tag, size = struct.unpack_from("<II", self.file, at)
            if tag == wanted:
                yield at
            at += size

    def text(self, at: int) -> bytes:
        (length,) = struct.unpack_from("<Q", self.file, at + 8)
        return self.file[at + TEXT_HEAD_BYTES :][:length]

    def copy(self, rank: int, ranks: int, own_labels: list[bytes]) -> bytearray:
        """Ranks are dealt out to the hosts in turn, their messages go round in a ring, and each has
        a higher peak of memory. The copy has no seal, which would take Python too long."""
        file = bytearray(self.file)

        def set_text(at: int, text: bytes) -> None:
            struct.pack_into(f"<Q{len(text)}s", file, at + 8, len(text), text)

        struct.pack_into("<Q", file, SEAL_AT, 0)
        struct.pack_into("<i", file, RANK_AT, rank)
        host = rank % (ranks // RANKS_ON_A_HOST)
        values = {"quern.host": f"node{host}", "quern.ranks": ranks, "quern.task": rank}
        for key in values.keys() & self.keys.keys():
            set_text(self.keys[key], f"{key}\0{values[key]}".encode())
        for label in own_labels:
            set_text(self.labels[label], b"%s of rank %d" % (label, rank))
        for at in self.spaces:
            (peak,) = struct.unpack_from("<Q", file, at + PEAK_IN_SPACE)
            struct.pack_into("<Q", file, at + PEAK_IN_SPACE, peak + rank)
        for at in self.peers:
            struct.pack_into("<i", file, at + RANK_IN_PEER, (rank + 1) % ranks)
        for start, pieces in self.pieces.items():
            records = b"".join(
                piece + (coded((rank + step) % ranks) if step else b"") for piece, step in pieces
            )
            struct.pack_into(f"<I{len(records)}s", file, start - 4, len(records), records)
        return file


def copies_of(profiles: list[Profile], own_labels: list[bytes]) -> Cloner:
    def clone(run: Path, ranks: int) -> None:
        run.mkdir()
        for rank in range(ranks):
            copy = profiles[rank % len(profiles)].copy(rank, ranks, own_labels)
            (run / f"rank.{rank}.qprof").write_bytes(copy)

    return clone


def record(build: Path, run: Path, words: list[str], program: list[object]) -> list[Path]:
    """Returns the profiles. A job's ranks share a file, but in a pack each has its own."""
    quern, pack, unpacked = build / "bin/quern", run / "pack.tar.zst", run / "unpacked"
    unpacked.mkdir(parents=True)
    output_of(quern, *words, "--quiet", "-o", run / "run", "--", *program)
    output_of(quern, "pack", run / "run", "-o", pack)
    output_of("tar", "-xf", pack, "-C", unpacked)
    return list(unpacked.glob("*/*.qprof"))


def two_ranks(build: Path, run: Path, words: list[str], program: str) -> list[Profile]:
    name, *arguments = program.split()
    job = ["mpiexec.openmpi", "-n", 2, build / "tests/mpi" / name, *arguments]
    profiles = [Profile(path) for path in record(build, run, words, job)]
    return sorted(profiles, key=lambda profile: profile.rank)


def alike(build: Path, sample: Path) -> Cloner:
    program = [build / "benchmarks/direct_calls", "kernel", find_recorder(build), 100, 20, 20, 1]
    (profile,) = record(build, sample, ["run"], program)
    return lambda run, ranks: output_of(build / "benchmarks/clone_ranks", profile, run, ranks)


def unlike(build: Path, sample: Path) -> Cloner:
    """Each rank has five kernels and five Views that no other has, and five that all have."""
    steps = [f"for kernel{n} 10\nallocate Host view{n} {n + 1} 1000" for n in range(10)]
    script = sample.with_suffix(".script")
    script.write_text("\n".join(["init", *steps, "finalize"]))
    (profile,) = record(build, sample, ["run"], [build / "tests/scripted", script])
    own_labels = [b"%s%d" % (kind, n) for kind in (b"kernel", b"view") for n in range(5)]
    return copies_of([Profile(profile)], own_labels)


def traced(build: Path, sample: Path) -> Cloner:
    solver = "sedov_openmpi --edge 10 -i 3"
    return copies_of(two_ranks(build, sample, ["run", "--trace"], solver), [])


def causal(build: Path, sample: Path) -> Cloner:
    # The program outlasts the budget, so there is one execution.
    words = ["causal", "--budget=10s", "--progress=step", "--target=long", "--target=middle"]
    return copies_of(two_ranks(build, sample, words, "app_openmpi unequal 1000"), [])


RUNS = {
    "alike": (alike, OF_TOTALS),
    "unlike": (unlike, OF_TOTALS),
    "traced": (traced, OF_TRACES),
    "causal": (causal, ["coz"]),
}


def measure(quern: Path, output: str, run: Path) -> tuple[float, float]:
    """Seconds of the processor, and the peak of memory in MiB."""
    words = COMMANDS.get(output, ["export", "--format", output, "-o"])
    with tempfile.TemporaryDirectory() as folder:
        cost = cost_of(quern, *words, Path(folder, "out"), run)
    return cost.processor_seconds, cost.peak_mib


def growth(quern: Path, name: str, output: str, runs: list[Path], rounds: int) -> list[Target]:
    figures = [[measure(quern, output, run) for run in runs] for _ in range(rounds)]
    seconds, mib = ([min(f[part] for f in size) for size in zip(*figures)] for part in (0, 1))
    cells = [f"{each:.3f} s, {peak:.0f} MiB" for each, peak in zip(seconds, mib)]
    print(f"| {name} | {output} | {' | '.join(cells)} |", flush=True)
    return [
        (
            f"{name}, {output}: {what} for ten times the ranks, in the worse step",
            max(large / small for small, large in zip(values, values[1:])),
            MOST_GROWTH,
        )
        for what, values in (("time", seconds), ("memory", mib))
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=DEV_BUILD)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--runs", nargs="+", choices=list(RUNS), default=list(RUNS))
    parser.add_argument("--only", nargs="+", choices=sorted({*OF_TOTALS, *OF_TRACES, "coz"}))
    arguments = parser.parse_args()

    build, rounds = arguments.build.resolve(), max(arguments.rounds, 1)
    targets: list[Target] = []
    print(f"| Run | Output | {' | '.join(f'{size:,} ranks' for size in SIZES)} |")
    print("|---|---|" + "---:|" * len(SIZES))
    for name in arguments.runs:
        prepare, outputs = RUNS[name]
        outputs = [each for each in outputs if each in (arguments.only or outputs)]
        if not outputs:
            continue
        with tempfile.TemporaryDirectory() as folder:
            clone = prepare(build, Path(folder, "sample"))
            runs = [Path(folder, str(size)) for size in SIZES]
            for run, size in zip(runs, SIZES):
                clone(run, size)
            os.sync()
            for output in outputs:
                targets += growth(build / "bin/quern", name, output, runs, rounds)
    return check(targets)


if __name__ == "__main__":
    sys.exit(main())

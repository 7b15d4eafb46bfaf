#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Kills recorded programs at random moments, and fills the disk under others.

A killed run must open and hold the program's own count of kernels. Without its host copy, it may
lack only what its loss window allows. Jobs of several ranks are killed too, half of them while
their host's files are being merged. A full disk must leave the program's output and status
as they are without quern.
"""
import argparse
import contextlib
import csv
import glob
import itertools
import json
import os
import random
import shutil
import signal
import struct
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from running import DEV_BUILD, as_kokkos_tool, find_recorder
from targets import Target, check

RECORDINGS: dict[str, dict[str, str]] = {
    "profile": {},
    "trace": {"QUERN_TRACE": "1"},
    "ring": {"QUERN_TRACE_LAST": "20ms"},
    "threads": {"QUERN_TRACE_THREADS": "1"},
    "samples": {"QUERN_SAMPLE": "1", "QUERN_COUNTERS": "1"},
    "causal": {},
}
RANKS = 4
WINDOW_MS = 100
GPU_WINDOW_MS = WINDOW_MS + 1000  # a GPU's records may come a second late


@dataclass(frozen=True)
class Mode:
    recording: str
    storage: str
    launcher: str  # "spared" by the kill, "killed" with the program, or "absent"

    def start(
        self, build: Path, run: Path, spool: Path, *arguments: object
    ) -> "subprocess.Popen[str]":
        variables = os.environ | RECORDINGS[self.recording]
        variables |= {
            "QUERN_STORAGE": self.storage,
            "QUERN_SNAPSHOT_MS": str(WINDOW_MS),
            "TMPDIR": str(spool),
        }
        words = [build / "benchmarks/counted", *arguments]
        if self.launcher == "absent":
            variables |= as_kokkos_tool(find_recorder(build)) | {"QUERN_OUTPUT": str(run)}
        else:
            how = ["causal", "--budget=200ms"] if self.recording == "causal" else ["run"]
            words = [build / "bin/quern", *how, "-o", run, "--", *words]
        return subprocess.Popen(
            list(map(str, words)),
            cwd="/",  # in a checkout, the launcher's first child would be git
            env=variables,
            text=True,
            start_new_session=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )


MODES = [
    Mode(*each)
    for each in itertools.product(
        RECORDINGS, ["mapped", "snapshot"], ["spared", "killed", "absent"]
    )
    if each[2] != "absent" or each[0] not in ("causal", "threads")
]


@dataclass(frozen=True)
class Verdict:
    fault: str = ""
    lost_ms: float = 0
    lost_gpu_ms: float | None = None  # if a GPU's work was due


def kill(job: "subprocess.Popen[str]", mode: Mode) -> None:
    if mode.launcher == "spared":
        children = Path(f"/proc/{job.pid}/task/{job.pid}/children")
        while not children.read_text():  # the command comes before the launcher's helpers
            if job.poll() is not None:
                sys.exit(f"{mode}: the launcher ended with {job.returncode}. Is counted built?")
            time.sleep(0.0002)
        os.kill(int(children.read_text().split()[0]), signal.SIGKILL)
    else:
        os.killpg(job.pid, signal.SIGKILL)
    job.communicate(timeout=60)


def ends_in(log: Path) -> tuple[int, ...]:
    """The nanosecond at which each kernel had ended."""
    if not log.exists() or log.stat().st_size == 0:
        return ()
    with log.open("rb") as file:
        (count,) = struct.unpack("q", file.read(8))
        return struct.unpack(f"{count}q", file.read(8 * count))


def judge_kill(quern: Path, folder: Path, mode: Mode, is_exact: bool) -> Verdict:
    ends, run = ends_in(folder / "log"), folder / "run"
    result = subprocess.run([quern, "report", "--json", run], capture_output=True, text=True)
    if result.returncode != 0:
        return Verdict(f"does not open: {result.stderr}")
    report = json.loads(result.stdout)
    calls = sum(kernel["calls"] for kernel in report["kernels"] if kernel["label"] == "work")
    # The program counts a kernel just after quern has.
    if report["complete"] or calls > len(ends) + 1 or (is_exact and calls < len(ends)):
        return Verdict(f"has {calls} calls of {len(ends)}")
    if mode.recording in ("trace", "threads") and calls > 0:
        export = [str(quern), "export", str(run), "--format=csv", "--table=events", "-o", "-"]
        rows = subprocess.run(
            export, capture_output=True, text=True, check=True
        ).stdout.splitlines()
        events = sum(
            (row["kind"], row["name"]) == ("reduce", "work") for row in csv.DictReader(rows)
        )
        if events < calls or events > len(ends) + 1:
            return Verdict(f"traces {events} calls of {calls}")

    def lost_ms(kept: int) -> float:
        return (ends[-1] - ends[kept]) / 1e6 if kept < len(ends) else 0

    # Experiments fence each kernel, and leave no records of the GPU's own.
    is_on_gpu = any(kernel["backend"] == "Cuda" for kernel in report["kernels"])
    if not is_on_gpu or mode.recording == "causal":
        return Verdict(lost_ms=lost_ms(calls))
    launches = sum(
        work["calls"]
        for work in report["device_work"]
        if (work["owner"], work["kind"]) == ("work", "device-kernel")
    )
    is_right = launches <= len(ends) + 1 and lost_ms(launches) <= GPU_WINDOW_MS
    fault = "" if is_right else f"has {launches} launches of {len(ends)}"
    return Verdict(fault, lost_ms(calls), lost_ms(launches))


def judge_run(quern: Path, folder: Path, mode: Mode) -> Verdict:
    """As on the program's host, and then, if no launcher saves its host copy, as on another."""
    deadline = time.monotonic() + 10
    while mode.launcher != "absent" and time.monotonic() < deadline:
        # Path.glob would fail on a folder that the keeper has just removed.
        if not glob.glob("quern-spool-*/*.qprof", root_dir=folder):
            break
        time.sleep(0.005)
    verdict = judge_kill(quern, folder, mode, is_exact=True)
    if verdict.fault or (mode.storage, mode.launcher) != ("snapshot", "absent"):
        return verdict
    for spool in folder.glob("quern-spool-*"):
        shutil.rmtree(spool)
    return judge_kill(quern, folder, mode, is_exact=False)


def measure_kills(build: Path, count: int, within_s: float, chance: random.Random) -> list[Target]:
    verdicts: list[Verdict] = []
    modes = itertools.cycle(MODES)
    while len(verdicts) < count:
        mode = next(modes)
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            job = mode.start(build, folder / "run", folder, folder / "log", 50_000_000, 0)
            # A third die in their first 20 ms, while the run is being made.
            time.sleep(chance.uniform(0, chance.choice([0.02, within_s, within_s])))
            kill(job, mode)
            if not ends_in(folder / "log") and all(
                file.suffix == ".part" for file in folder.glob("run/*")
            ):
                continue  # nothing had begun
            verdicts.append(judge_run(build / "bin/quern", folder, mode))
        if verdicts[-1].fault:
            print(f"{mode}: {verdicts[-1].fault}", flush=True)
    faults = sum(bool(each.fault) for each in verdicts)
    most_lost_ms = max((each.lost_ms for each in verdicts), default=0)
    targets: list[Target] = [
        (f"of {count} killed runs, those that do not open or lack calls", faults, 0),
        ("the most that a snapshot lacked, over --snapshot-ms", most_lost_ms / WINDOW_MS, 1),
    ]
    if on_gpu := [each.lost_gpu_ms for each in verdicts if each.lost_gpu_ms is not None]:
        what = f"the most ms of a GPU's work that one of {len(on_gpu)} runs lacked"
        targets.append((what, max(on_gpu), GPU_WINDOW_MS))
    return targets


def start_job(
    build: Path, folder: Path, steps: int, chance: random.Random
) -> "subprocess.Popen[bytes]":
    """With a launcher for each rank, or with one for all."""
    launcher = [str(build / "bin/quern"), "run", "-q", "-o", "run", "--"]
    each = f'for r in $(seq 0 {RANKS - 1}); do PMI_RANK=$r "$@" log$r {steps} 0 & done; wait'
    nothing: list[str] = []
    outer, inner = chance.choice([(launcher, nothing), (nothing, launcher)])
    variables = {
        "QUERN_JOB": "job",
        "PMI_SIZE": str(RANKS),
        "QUERN_STORAGE": chance.choice(["mapped", "snapshot"]),
        "QUERN_SNAPSHOT_MS": str(WINDOW_MS),
        "QUERN_TRACE": chance.choice("01"),
        "TMPDIR": str(folder),
    }
    return subprocess.Popen(
        [*outer, "sh", "-c", each, "sh", *inner, str(build / "benchmarks/counted")],
        cwd=folder,
        env=os.environ | variables,
        start_new_session=True,
        stdout=subprocess.DEVNULL,
    )


def stages_in(run: Path) -> set[str]:
    """Of the files that hold profiles, as src/format/host_file.hpp has them."""
    stages = {"loose" for _ in run.glob("*.qprof")}
    for path in run.glob("*.qhost*"):
        with contextlib.suppress(FileNotFoundError), path.open("rb") as file:
            stage = ["snapshot", "finished", "merged"][(file.read(13)[12:] or b"\0")[0]]
            stages.add("partial" if path.suffix == ".part" else stage)
    return stages


def is_merging(run: Path) -> bool:
    stages = stages_in(run)
    return bool(stages & {"loose", "finished"}) and bool(stages & {"partial", "merged"})


def judge_job(quern: Path, folder: Path) -> str:
    counted = sum(len(ends_in(log)) for log in folder.glob("log*"))
    command = [str(quern), "report", "--json", str(folder / "run")]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode != 0:
        return f"does not open: {result.stderr}"
    report = json.loads(result.stdout)
    calls = sum(kernel["calls"] for kernel in report["kernels"] if kernel["label"] == "work")
    if not counted <= calls <= counted + RANKS:
        return f"has {calls} calls of {counted}"
    if calls == 0 or not any(process["traced"] for process in report["processes"]):
        return ""
    command[1] = "query"
    answer = subprocess.check_output(
        [*command, "select count(*) from events where name = 'work'"], stderr=subprocess.DEVNULL
    )
    ((events,),) = json.loads(answer)["rows"]
    return "" if calls <= events <= counted + RANKS else f"traces {events} calls of {calls}"


def measure_job_kills(
    build: Path, count: int, within_s: float, chance: random.Random
) -> list[Target]:
    kills = faults = in_merges = 0
    while kills < count:
        with tempfile.TemporaryDirectory() as scratch:
            folder, aims_at_merge = Path(scratch), kills % 2 == 0
            job = start_job(build, folder, 20_000 if aims_at_merge else 5_000_000, chance)
            while aims_at_merge and job.poll() is None and not is_merging(folder / "run"):
                time.sleep(0.0002)
            time.sleep(chance.uniform(0, 0.002 if aims_at_merge else within_s))
            with contextlib.suppress(ProcessLookupError):
                os.killpg(job.pid, signal.SIGKILL)
            # The keepers are in the session too. Either they save the host copies, or they die.
            session = ["-s", str(job.pid), "--runstates", "R,S,D"]
            if chance.random() < 0.5:
                subprocess.run(["pkill", "-KILL", *session])
            job.wait()
            while subprocess.run(["pgrep", *session], capture_output=True).returncode == 0:
                time.sleep(0.005)
            if not any(ends_in(log) for log in folder.glob("log*")):
                continue  # no kernel had run
            kills += 1
            in_merges += is_merging(folder / "run")
            if fault := judge_job(build / "bin/quern", folder):
                print(f"A job with {stages_in(folder / 'run')}: {fault}", flush=True)
                faults += 1
    what = f"of {count} killed jobs, {in_merges} in a merge, those that do not open or lack calls"
    return [(what, faults, 0)]


def measure_full_disks(build: Path, count: int, chance: random.Random) -> list[Target]:
    harmed = 0
    outcomes: Counter[str] = Counter()
    modes = [mode for mode in MODES if mode.launcher != "killed"]
    with tempfile.TemporaryDirectory() as scratch:
        folder, steps = Path(scratch), "40000"
        start = time.monotonic()
        alone = subprocess.check_output(
            [build / "benchmarks/counted", folder / "log", steps, "0"], text=True
        )
        seconds = time.monotonic() - start
        for mode in itertools.cycle(modes):
            if outcomes["in time"] == count:
                break
            disk, status = folder / "disk", chance.choice([0, 7])
            disk.mkdir()
            subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", disk], check=True)
            job = mode.start(
                build, disk / "run", chance.choice([disk, folder]), folder / "log", steps, status
            )
            time.sleep(chance.uniform(0, seconds) * chance.choice([0.1, 1]))
            with contextlib.suppress(OSError), (disk / "filler").open("wb", buffering=0) as filler:
                while True:
                    filler.write(bytes(1 << 20))
            outcome = "in time" if job.poll() is None else "too late"
            lines = set(job.communicate(timeout=60)[0].splitlines(True))  # causal repeats it
            # quern causal refuses to start a program whose run it cannot make.
            was_refused = mode.recording == "causal" and not lines and not (disk / "run").exists()
            outcomes["too early" if was_refused else outcome] += 1
            if not was_refused and (lines, job.returncode) != ({alone}, status):
                print(f"{mode}: status {job.returncode} for {status}, output {lines}", flush=True)
                harmed += 1
            # Where TMPDIR was that disk too, a profile that found no room in the run is in /tmp.
            for profile in disk.glob("run/*.qprof"):
                for copy in list(Path("/tmp").glob(f"quern-spool-*/{profile.name}")):
                    shutil.rmtree(copy.parent, ignore_errors=True)
            subprocess.run(["umount", disk], check=True)
            shutil.rmtree(disk)
    print(f"Disks that filled: {dict(outcomes)}")
    return [(f"of {count} programs whose disk filled, those that changed", harmed, 0)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=DEV_BUILD)
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--job-kills", type=int, default=300)
    parser.add_argument("--within", type=float, default=0.25, help="the latest kill, in seconds")
    parser.add_argument("--disks", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--unshared", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.disks > 0 and not arguments.unshared:  # so that the mounts are its own
        as_root = ["--map-root-user"] if os.getuid() != 0 else []
        os.execvp(
            "unshare", ["unshare", "--mount", *as_root, sys.executable, *sys.argv, "--unshared"]
        )
    build, chance = arguments.build.resolve(), random.Random(arguments.seed)
    return check(
        measure_kills(build, arguments.kills, arguments.within, chance)
        + measure_job_kills(build, arguments.job_kills, arguments.within, chance)
        + measure_full_disks(build, arguments.disks, chance)
    )


if __name__ == "__main__":
    sys.exit(main())

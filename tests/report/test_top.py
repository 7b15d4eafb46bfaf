# SPDX-License-Identifier: Apache-2.0
"""quern top, on jobs that are really running."""
import contextlib
import json
import os
import pty
import signal
import subprocess
import termios
import time
from pathlib import Path

import pytest

from harness import (
    QUERN,
    environment,
    on_mpi,
    output_of,
    quern,
    record,
    script,
    shell_line,
    word,
)
from mpi.jobs import PROGRAMS, command_for, each_mpi
from timing import expect_order, timed


@contextlib.contextmanager
def running(command):
    words = [str(each) for each in command]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(words, env=environment(), **quiet) as job:
        try:
            yield job
        finally:
            job.terminate()


def scripted_job(steps, *flags):
    return running([QUERN, "run", "-o", "run", *flags, "--", *script(steps)])


def look_until(holds, interval="200ms"):
    for _ in range(100):
        result = quern("top", "run", "--json", "--interval", interval)
        if result.returncode == 0 and holds(live := json.loads(result.stdout)):
            return live
        time.sleep(0.05)
    pytest.fail(result.stdout + result.stderr)


def places(live):
    return {
        " > ".join(call["name"] for call in place["inside"]): place["ranks"]
        for place in live["places"]
    }


@each_mpi
@timed
def test_a_deadlock_shows_its_ranks_and_regions(family, storage):
    flags = ["--storage", storage, "--snapshot-ms=50"]
    with running(command_for(on_mpi(family, 4), [PROGRAMS / f"app_{family}", "deadlock"], flags)):
        live = look_until(
            lambda live: len(live["places"]) == 2
            and live["quiet_s"] > 2
            and live["running"] == 4
            and "" not in places(live)
        )
        text = output_of("top", "run", "--interval=20ms")
    assert places(live) == {
        "deadlock > step > halo > MPI_Recv": [1, 2],
        "deadlock > step > norm > MPI_Barrier": [0, 3],
    }
    for place in live["places"]:
        expect_order(2, place["shortest_s"], place["longest_s"], live["wall_s"])
    assert "4 of 4 running" in text and "No call has begun or ended for" in text
    assert [line.split()[0] for line in text.splitlines() if "> MPI_Recv" in line] == ["1..2"]


@timed
def test_rates_are_of_the_last_interval_and_memory_is_of_now(storage):
    steps = (
        "init; allocate Host gone 8192 5000; deallocate Host gone 8192 5000;"
        "allocate Host kept 4096 1000; for early 1000;"
    )
    with scripted_job(
        steps + "repeat 100000 {; for late 1000; copy Host a Host b 500; }",
        "--storage",
        storage,
        "--snapshot-ms=20",
    ):
        look_until(lambda live: live["rates"])
        live = look_until(lambda live: live["rates"], "500ms")
    copy, kernel = sorted(live["rates"], key=lambda rate: rate["kind"] != "copy")
    assert (kernel["name"], copy["kind"]) == ("late", "copy")
    assert kernel["calls_per_s"] > 0 and kernel["share"] > 0
    expect_order(copy["share"], kernel["share"], 1.1)
    expect_order(0.0009, 1 / kernel["calls_per_s"])
    assert copy["bytes_per_s"] == pytest.approx(500 * copy["calls_per_s"], rel=0.02)
    assert live["memory"] == [
        {"space": "Host", "live_bytes": 1000, "peak_bytes": 5000, "growth_bytes_per_s": 0}
    ]


def test_each_thread_has_its_place_and_labels_stay_text():
    label = "\x1b[2Jwipe"
    with scripted_job(
        f"init; detach {{; push output; sleep 60000000; }}; push {word(label)}; sleep 60000000"
    ):
        live = look_until(lambda live: {"output", label} == set(places(live)))
        text = output_of("top", "run", "--interval=20ms")
    assert live["running"] == 1
    assert "\x1b" not in text and "\\x1B[2Jwipe" in text


def test_a_job_that_was_killed_shows_where_it_was_last_seen():
    record("init; push step; begin for forces; raise 9", status=-9, stdout="")
    text = output_of("top")
    assert "ended" in text and "(last seen) step > forces" in text
    assert text.endswith("Next: quern report run\n")


def test_a_script_goes_on_after_a_crash_and_is_over_when_all_was_killed():
    crash = shell_line(*script("init; for work 100; _exit 0"))
    with running([QUERN, "run", "-o", "run", "--", "sh", "-c", f"{crash}; exec sleep 60"]) as job:
        live = look_until(lambda live: [each["state"] for each in live["places"]] == ["lost"])
        assert not live["over"]
        job.send_signal(signal.SIGSTOP)
        os.kill(json.loads(Path("run/run.json").read_text())["executions"][0]["pid"], 9)
        job.kill()
        job.wait()
        assert look_until(lambda live: live["over"])["running"] == 0


def test_a_deep_place_keeps_its_inner_names_whole():
    names = [letter * 30 for letter in "abcde"]
    record("init;" + "".join(f"push {name};" for name in names) + "raise 9", status=-9, stdout="")
    assert f"… > {names[3]} > {names[4]}\n" in output_of("top")


def test_a_command_that_has_not_reached_kokkos_is_waited_for():
    with running([QUERN, "run", "-o", "run", "--", "sleep", "60"]):
        look_until(lambda live: not live["over"])
        assert "No process has started" in output_of("top", "--interval=20ms")


@pytest.mark.parametrize("ending", ["key", "signal", "job"])
def test_the_terminal_is_left_as_it_was(ending):
    ours, theirs = pty.openpty()
    before = termios.tcgetattr(theirs)
    with scripted_job("init; push waiting; sleep 60000000") as job:
        look_until(lambda live: "waiting" in places(live))
        command = [QUERN, "top", "--interval=20ms"]
        with subprocess.Popen(
            command, stdin=theirs, stdout=theirs, env=environment(TERM="xterm")
        ) as top:
            seen = b""
            while seen.count(b"q quits") < 2:
                seen += os.read(ours, 4096)
            if ending == "key":
                os.write(ours, b"q")
            else:
                (top if ending == "signal" else job).terminate()
            while b"\x1b[?1049l" not in seen:
                seen += os.read(ours, 4096)
    assert top.returncode == (-signal.SIGTERM if ending == "signal" else 0)
    assert termios.tcgetattr(theirs) == before

# SPDX-License-Identifier: Apache-2.0
"""The ranks on a host share their snapshots, and end up in one compressed file."""
import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from harness import (
    QUERN,
    Report,
    environment,
    execute,
    library,
    output_of,
    quern,
    script,
    succeed,
    unpack,
)
from launch.processes import wait_until

RANKS = 4
STEPS = "init; repeat 7 {; for k; };"


def start(command, has_launchers=True, ranks=RANKS, **variables):
    if has_launchers:
        command = [QUERN, "run", "-q", "--", *command]
    else:
        variables["KOKKOS_TOOLS_LIBS"] = library()
    variables |= {"QUERN_OUTPUT": "run", "QUERN_JOB": "job", "PMI_SIZE": str(ranks)}
    return [
        subprocess.Popen(
            list(map(str, command)),
            env=environment(PMI_RANK=str(rank), **variables),
            stdout=subprocess.DEVNULL,
            start_new_session=True,
        )
        for rank in range(ranks)
    ]


def record(steps=STEPS + "finalize", **options):
    assert [rank.wait(timeout=60) for rank in start(script(steps), **options)] == [0] * RANKS


def start_and_hold(**options):
    """Each rank has made its calls, and then waits for the file "go"."""
    wait = "touch%20ready$PMI_RANK%3Buntil%20[%20-e%20go%20]%3Bdo%20sleep%200.02%3Bdone"
    ranks = start(script(f"{STEPS} shell {wait}; finalize"), QUERN_STORAGE="snapshot", **options)
    wait_until(lambda: len(list(Path().glob("ready*"))) == len(ranks))
    return ranks


def kill(ranks):
    for rank in ranks:
        os.killpg(rank.pid, signal.SIGKILL)
        rank.wait()


def files(pattern="*.qhost"):
    return sorted(Path("run").glob(pattern))


def spools():
    return list(Path(os.environ["TMPDIR"]).glob("quern-spool-*"))


def calls(run="run"):
    return Report(run).calls("kernels").get("k", 0)


def test_a_finished_job_leaves_two_files_for_its_host(storage):
    record(QUERN_STORAGE=storage)
    assert sorted(file.suffix for file in files("*")) == [".json", ".qhost", ".qranks", ".qsym"]
    assert calls() == 7 * RANKS and Report("run")["complete"] and spools() == []
    assert files()[0].stat().st_size < 1024 * RANKS


def test_ranks_without_launchers_leave_one_file():
    ranks = start_and_hold(has_launchers=False)  # as in MPI, none ends before all have begun
    Path("go").touch()
    assert [rank.wait(timeout=60) for rank in ranks] == [0] * RANKS
    assert files("*") == files() and len(files()) == 1 and spools() == []
    assert calls() == 7 * RANKS and Report("run")["complete"]


def test_a_short_trace_moves_with_its_profile(storage):
    record("init; repeat 150000 {; for k; }; finalize", QUERN_STORAGE=storage, QUERN_TRACE="1")
    assert files("*.qtrace") == []
    count = "select count(*) from events where name = 'k'"
    assert json.loads(output_of("query", "run", "--rank=2", "--json", count))["rows"] == [[150000]]


@pytest.mark.parametrize("has_launchers", [True, False])
def test_a_live_job_is_read_from_one_snapshot_for_the_host(has_launchers):
    ranks = start_and_hold(has_launchers=has_launchers, QUERN_SNAPSHOT_MS="20")
    try:
        wait_until(lambda: calls() == 7 * RANKS)
        assert len(files()) == 1 and files("*.qprof") == []
        assert "4 of 4 running" in output_of("top", "run", "--once")
    finally:
        kill(ranks)


def test_one_rank_saves_the_snapshot_of_each_moment():
    if execute("strace", "true").returncode != 0:
        pytest.skip("a program cannot be traced here")
    each = 'for r in 0 1 2 3 4 5 6 7; do PMI_RANK=$r "$@" & done; wait'
    variables = {"QUERN_JOB": "job", "PMI_SIZE": "8", "LSAN_OPTIONS": "detect_leaks=0"}
    succeed(
        *["strace", "-f", "-ttt", "-e", "trace=/^rename", "-e", "signal=none", "-o", "log"],
        *[QUERN, "run", "-o", "run", "--storage=snapshot", "--snapshot-ms=200", "--"],
        *["sh", "-c", each, "sh", *script("init; sleep 1500000; finalize")],
        env=variables,
    )
    moments = re.findall(r"(\d+\.\d+) rename.*\.qhost\.part", Path("log").read_text())
    seconds = float(moments[-1]) - float(moments[0])
    at_starts_and_ends = 3 * 8 + 2
    assert 2 < len(moments) <= seconds / 0.15 + 1 + at_starts_and_ends


def test_killed_ranks_are_saved_by_a_keeper():
    kill(start_and_hold())
    wait_until(lambda: spools() == [])
    report = Report("run")
    assert calls() == 7 * RANKS and report.warnings == {"incomplete": RANKS} and len(files()) == 1
    assert "\nquern: - ranks 0..3: outside" in quern("export", "run", "-o", "run.csv").stderr


def test_the_host_copies_of_killed_ranks_may_be_read_there_or_put_into_the_run():
    kill(start_and_hold(has_launchers=False, QUERN_SNAPSHOT_MS="3600000"))
    assert calls() == 7 * RANKS
    (spool,) = spools()
    spool.rename("elsewhere")
    assert calls() < 7 * RANKS and Report("run").warnings["host-copy"] == RANKS
    for copy in Path("elsewhere").glob("*.qprof"):
        shutil.copy(copy, "run")
    assert calls() == 7 * RANKS and Report("run").warnings == {"incomplete": RANKS}


def test_what_a_killed_job_left_on_the_host_does_not_spoil_the_next_of_its_name():
    kill(start_and_hold(has_launchers=False))
    shutil.rmtree("run")
    record(has_launchers=False, QUERN_STORAGE="snapshot")
    assert calls() == 7 * RANKS and Report("run")["complete"] and spools() == []


def test_ranks_that_each_have_a_temporary_folder_are_all_saved():
    each = 'mkdir -p "$TMPDIR/$PMI_RANK"; TMPDIR=$TMPDIR/$PMI_RANK exec "$@"'
    command = ["sh", "-c", each, "sh", QUERN, "run", "-q", "--", *script(STEPS + "raise 9")]
    for rank in start(command, has_launchers=False, QUERN_STORAGE="snapshot"):
        rank.wait(timeout=60)
    assert Report("run").warnings == {"incomplete": RANKS} and calls() == 7 * RANKS
    assert list(Path(os.environ["TMPDIR"]).glob("*/*")) == []


def test_a_late_task_of_another_program_joins_the_run_that_it_names():
    for rank, prefix in enumerate([[], ["env"]]):
        variables = {"QUERN_JOB": "job", "PMI_RANK": str(rank), "PMI_SIZE": "2"}
        steps = script(STEPS + "finalize")
        succeed(QUERN, "run", "-o", "run", "--force", "--", *prefix, *steps, env=variables)
    assert calls() == 7 * 2


def test_a_deleted_run_does_not_come_back():
    ranks = start_and_hold()
    shutil.rmtree("run")
    Path("go").touch()
    assert [rank.wait(timeout=60) for rank in ranks] == [0] * RANKS
    wait_until(lambda: spools() == [])
    assert not Path("run").exists()


def test_what_a_killed_merge_leaves_counts_once():
    record()
    for profile in unpack("run", "loose")[1:]:
        shutil.copy(profile, "run")
    shutil.copy(files()[0], "run/other.1.0.qhost")
    Path("run/other.2.0.qhost.part").write_bytes(files()[0].read_bytes()[:700])
    assert calls() == 7 * RANKS and Report("run").warnings == {}


def test_a_profile_that_was_copied_under_another_name_counts_once():
    record()
    profile = unpack("run", "loose")[0]
    for run in "run", "loose":
        shutil.copy(profile, f"{run}/{profile.stem} (copy).qprof")
        report = Report(run)
        assert calls(run) == 7 * RANKS and report["complete"]
        assert "(copy).qprof is a copy" in report.message("copied-profile")


def test_an_archive_of_the_folder_opens():
    record()
    succeed("tar", "-czf", "run.tar.gz", "run")
    assert calls("run.tar.gz") == 7 * RANKS and Report("run.tar.gz")["complete"]


def test_a_file_that_is_cut_off_loses_only_its_last_rank():
    record()
    os.truncate(files()[0], files()[0].stat().st_size - 1)
    report = Report("run")
    assert calls() == 7 * (RANKS - 1) and not report["complete"]
    assert "cut off" in report.message("unreadable-file")


def test_damage_to_a_host_file_never_goes_unseen():
    record()
    (path,) = files()
    sound, figures = path.read_bytes(), Report("run")["kernels"]
    for at in range(0, len(sound), 41):
        path.write_bytes(sound[:at] + bytes([sound[at] ^ 0x10]) + sound[at + 1 :])
        result = quern("report", "run", "--json")
        if result.returncode != 0:
            assert result.returncode == 2 and path.name in result.stderr
        elif (report := json.loads(result.stdout))["complete"]:
            assert report["kernels"] == figures

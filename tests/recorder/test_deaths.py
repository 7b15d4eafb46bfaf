# SPDX-License-Identifier: Apache-2.0
"""However the program ends, its finished calls are in the run."""
import os
import shutil
import signal
from pathlib import Path

import pytest

from harness import Report, quern, record_alone, script, word
from launch.processes import wait_until

WORK = (
    "init; push step; repeat 500 {; for done; }; allocate Host x 1 64; push solve; begin for last;"
)
DEATHS = {
    **{
        name: (f"raise {signal.Signals[name].value}", -signal.Signals[name])
        for name in ("SIGKILL", "SIGSEGV", "SIGTERM", "SIGINT")
    },
    "abort": ("abort", -signal.SIGABRT),
    "_exit": ("_exit 3", 3),
    "exit": ("exit 0", 0),
}


def assert_holds_the_work(report):
    assert report.calls("kernels") == {"done": 500, "last": 0}
    assert not report["complete"] and not report["processes"][0]["complete"]
    assert report["processes"][0]["open"] == ["step", "solve", "last"]
    assert 'kernel "last", region "solve", region "step"' in report.message("incomplete")
    host = report.one("memory", space="Host")
    assert (host["live_bytes"], host["never_freed"]) == (64, [])


@pytest.mark.parametrize("death", DEATHS)
def test_under_the_launcher_nothing_is_lost(record, death):
    step, status = DEATHS[death]
    report = record(WORK + step, "--snapshot-ms=3600000", status=status, stdout="")
    assert_holds_the_work(report)
    assert "This run is incomplete" in report.screen


@pytest.mark.parametrize("death", DEATHS)
def test_a_mapped_profile_needs_no_launcher(death):
    step, status = DEATHS[death]
    assert record_alone(WORK + step, QUERN_STORAGE="mapped").returncode == status
    assert_holds_the_work(Report("run"))


def host_copies():
    return list(Path(os.environ["TMPDIR"]).glob("*/*.qprof"))


def is_spool_gone():
    return os.listdir(os.environ["TMPDIR"]) == []


def in_rare_snapshots(*command):
    flags = ["-q", "-o", "run", "--storage=snapshot", "--snapshot-ms=3600000"]
    return quern("run", *flags, "--", *command, start_new_session=True)


@pytest.mark.parametrize("victims", ["0", "$LAUNCHER"])
def test_killing_the_whole_group_or_the_launcher_loses_nothing(victims):
    program = script(f"{WORK} shell {word(f'kill -KILL {victims}')}; sleep 60000000")
    result = in_rare_snapshots("sh", "-c", 'LAUNCHER=$PPID exec "$@"', "sh", *program)
    assert result.returncode == -signal.SIGKILL
    wait_until(is_spool_gone)
    report = Report("run")
    assert_holds_the_work(report)
    assert list(report.warnings) == ["incomplete"]
    assert "last snapshot" not in report.message("incomplete")


def test_a_process_that_outlives_the_command_loses_nothing():
    wait = "touch started; until [ -e go ] || [ ! -e run ]; do sleep 0.01; done"
    program = script(f"init; shell {word(wait)}; {WORK.removeprefix('init;')} raise 9")
    job = '"$@" > /dev/null 2>&1 & until [ -e started ]; do sleep 0.01; done'
    assert in_rare_snapshots("sh", "-c", job, "sh", *program).returncode == 0
    Path("go").touch()
    wait_until(is_spool_gone)
    assert_holds_the_work(Report("run"))


def test_a_run_that_is_moved_meanwhile_gets_its_profiles():
    in_rare_snapshots(
        *script(f"init; shell mv%20run%20moved; {WORK.removeprefix('init;')} raise 9")
    )
    assert is_spool_gone()
    assert_holds_the_work(Report("moved"))


def test_with_no_launcher_the_hosts_copy_is_read_and_packed():
    record_alone(f"{WORK} raise 9", QUERN_STORAGE="snapshot", QUERN_SNAPSHOT_MS="3600000")
    assert_holds_the_work(Report("run"))
    assert quern("pack", "run").returncode == 0
    (copy,) = host_copies()
    copy.unlink()
    report = Report("run.tar.zst")
    assert_holds_the_work(report)
    assert list(report.warnings) == ["incomplete"]


def test_on_another_host_the_last_snapshot_is_read_and_names_the_hosts_copy():
    published = word("until grep -q last run/*.qprof; do sleep 0.01; done; sleep 0.2")
    record_alone(
        f"{WORK} shell {published}; raise 9", QUERN_STORAGE="snapshot", QUERN_SNAPSHOT_MS="5"
    )
    (copy,) = host_copies()
    away = shutil.move(copy, ".")
    report = Report("run")
    assert_holds_the_work(report)
    assert "up to its last snapshot" in report.message("incomplete")
    assert f"{report['processes'][0]['host']}:{copy}" in report.message("host-copy")
    shutil.copy(away, "run")
    assert list(Report("run").warnings) == ["incomplete"]


def test_another_processes_file_is_not_taken_for_the_hosts_copy():
    record_alone("init; for stranger; finalize", QUERN_OUTPUT="other")
    record_alone("init; raise 9", QUERN_STORAGE="snapshot")
    shutil.copy(*Path("other").iterdir(), *host_copies())
    report = Report("run")
    assert report["kernels"] == [] and "host-copy" in report.warnings


def test_with_no_launcher_a_process_that_exits_leaves_nothing_on_its_host():
    steps = "at-exit {; repeat 3000 {; for late$i; }; }; init; for k; finalize"
    result = record_alone(steps, QUERN_STORAGE="snapshot")
    assert (result.returncode, result.stderr) == (0, "") and is_spool_gone()
    assert Report("run").calls("kernels")["k"] == 1
    assert os.environ["TMPDIR"].encode() not in next(Path("run").iterdir()).read_bytes()


def test_the_time_of_a_kernel_that_hung_is_charged_to_it(record):
    report = record("init; begin for hung; sleep 100000; raise 9", status=-9, stdout="")
    kernel = report.one("kernels", label="hung")
    assert (kernel["calls"], kernel["unfinished"]) == (0, 1) and kernel["charged_s"] >= 0.099
    assert "hung (unfinished)" in report.screen


def test_a_kill_among_busy_threads_leaves_a_sound_profile(record):
    report = record(
        "init; repeat 4 {; detach {; repeat 999999999 {; push r; for k$i; pop; }; }; };"
        "for main; sleep 50000; raise 9",
        status=-9,
        stdout="",
    )
    assert report.calls("kernels")["main"] == 1
    assert set(report.warnings) <= {"incomplete", "too-many-labels", "no-percentiles"}


def test_a_crash_after_finalising_leaves_a_complete_run_and_is_named(record):
    report = record("init; for k; finalize; abort", status=-signal.SIGABRT, stdout="")
    assert report["complete"] and "signal 6" in report.screen


@pytest.mark.parametrize("ending, is_known", [("exit $?", True), ("sleep 0.1", False)])
def test_under_a_script_a_hang_is_timed_or_said_to_be_unknown(ending, is_known):
    hang = script("init; begin for hung; sleep 100000; raise 9")
    quern("run", "--", "sh", "-c", f'"$@"; {ending}', "sh", *hang)
    report = Report()
    assert (report.one("kernels", label="hung")["charged_s"] >= 0.099) == is_known
    assert ("times stop at its last event" in report.message("incomplete")) != is_known

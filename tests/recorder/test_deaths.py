# SPDX-License-Identifier: Apache-2.0
"""However the program ends, its finished calls are in the run."""
import signal

import pytest

from harness import Report, quern, record_alone, script, word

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


def test_with_no_launcher_a_killed_process_leaves_its_last_snapshot():
    published = word("until grep -q last run/*.qprof; do sleep 0.01; done; sleep 0.2")
    record_alone(
        f"{WORK} shell {published}; raise 9", QUERN_STORAGE="snapshot", QUERN_SNAPSHOT_MS="5"
    )
    report = Report("run")
    assert_holds_the_work(report)
    assert "up to its last snapshot" in report.message("incomplete")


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

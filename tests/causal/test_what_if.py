# SPDX-License-Identifier: Apache-2.0
"""Replaying a trace of pieces that take planted times."""
import pytest

import harness
from harness import FAKE_FLAGS, FAKE_START, Report, launch, output_of, quern, record
from mpi import jobs
from timing import expect_near, timed


def saved_ms(*changes):
    answer = Report("run", *(f"--what-if={change}" for change in changes))["what_if"][-1]
    return 1000 * (answer["took_s"] - answer["would_take_s"])


def expect_savings(milliseconds):
    return expect_near({change: saved_ms(change) for change in milliseconds}, milliseconds, abs=12)


@timed
def test_a_chain_saves_just_what_its_pieces_do():
    report = record("init; push all; for a 40000; for b=c 20000; pop; finalize", "--trace")
    a, b = (1000 * report.one("kernels", label=label)["total_s"] for label in ("a", "b=c"))
    assert saved_ms("a=25") == pytest.approx(a / 4, abs=0.01)
    assert saved_ms("a=100%", "b=c=50") == pytest.approx(a + b / 2, abs=0.01)
    expect_near(saved_ms("all=50", "a=50"), 0.75 * a + b / 2, abs=1)
    assert 'Making "a" 25% faster makes the program' in output_of("report", "run", "--what-if=a=25")


UNEQUAL_THREADS = (
    "init; threads 2 {; only 0 {; begin for long; sleep 200000; end for long; };"
    "only 1 {; for middle 150000; for short 100000; }; }; finalize"
)


@timed
def test_a_thread_pays_only_until_another_holds_the_program_up():
    record(UNEQUAL_THREADS, "--trace-threads")
    expect_savings({"long=50": 0, "short=20": 20, "middle=100": 50})
    if expect_near(saved_ms("long=100"), 0, abs=0.1):
        assert "does nothing for the program" in output_of("report", "run", "--what-if=long=100")


def test_a_trace_that_lacks_the_threads_waits_says_so():
    record(UNEQUAL_THREADS, "--trace")
    assert "--trace-threads" in Report("run", "--what-if=long=50").message("what-if-threads")


@jobs.each_mpi
@pytest.mark.parametrize("way", ["collective", "chain"])
@timed
def test_a_ranks_gain_reaches_those_that_wait_for_it(family, way):
    """Rank 1 has 4 × 160 ms of "relax", and the others 4 × 10."""
    jobs.record(family, 3, "delay", way, flags=["--trace"])
    expect_near(saved_ms("relax=50"), 320, rel=0.1)


@jobs.each_mpi
@timed
def test_a_rank_that_waits_anyway_gains_nothing(family):
    jobs.record(family, 2, "unequal", 25, flags=["--trace"])
    events = harness.table("events")
    durations_ms = (
        [event["duration_ns"] / 1e6 for event in events if event["name"] == label]
        for label in ("long", "middle", "short")
    )
    steps = list(zip(*durations_ms))

    def took(of_long, of_middle):
        return sum(max(of_long * long, of_middle * middle + short) for long, middle, short in steps)

    assert len(steps) == 25
    # On a quiet machine these are 0 and 50.
    expect_savings({"long=50": took(1, 1) - took(0.5, 1), "middle=50": took(1, 1) - took(1, 0.5)})


def on_gpu(kernel_ms, host_ms):
    """A kernel and the host's work start together at 200 ms, and then the host waits."""
    record(
        f"{FAKE_START} {launch('warm', 1, 100, 101)} fake at 200000;"
        f"{launch('k', 2, 202, 200 + kernel_ms)} push host; fake at {200 + host_ms}000; pop;"
        f"fake enter cuCtxSynchronize_v2 3; fake at {200 + max(kernel_ms, host_ms)}000;"
        "fake leave; finalize",
        "--trace",
        *FAKE_FLAGS,
    )


@harness.needs_fake_cuda
@timed
def test_a_gpu_kernel_behind_host_work_is_worth_nothing():
    on_gpu(kernel_ms=160, host_ms=200)
    expect_savings({"k=50": 0, "host=10": 20, "host=50": 40})


@harness.needs_fake_cuda
@timed
def test_a_gpu_kernel_that_the_host_waits_for_pays():
    on_gpu(kernel_ms=200, host_ms=60)
    expect_savings({"k=50": 100, "k=100": 140, "host=50": 0})


@pytest.mark.parametrize(
    "flags, change, cure",
    [
        ([], "k=10", "quern run --trace"),
        (["--trace"], "other=10", "quern report --tree"),
        (["--trace"], "k", "as in forces=20"),
        (["--trace"], "k=120", "100"),
        (["--trace"], "k=0", "above 0"),
        (["--trace"], "k=10 --what-if k=20", "each label once"),
        (["--trace"], "m=10", "quern report --tree"),
    ],
)
def test_a_question_that_has_no_answer_gets_a_cure(flags, change, cure):
    record("init; for k; mark m; finalize", *flags)
    result = quern("report", "run", "--what-if", *change.split())
    assert (result.returncode, result.stdout) == (2, "") and cure in result.stderr

# SPDX-License-Identifier: Apache-2.0
"""Arm's counter may tick only every 40 ns, so calls take no time and events share a moment.

The clock here is coarser still, so that this happens in every run on any machine.
"""
import json
import re
from pathlib import Path

import pytest

import harness
from harness import BUILD, SANITIZE, Report, execute, on_mpi, output_of, table
from mpi import jobs

pytestmark = pytest.mark.skipif(bool(SANITIZE), reason="a sanitizer has its own clock_gettime")
STEP_NS = 20_000_000
COARSE = ["env", f"LD_PRELOAD={BUILD}/tests/libcoarse_clock.so", f"COARSE_CLOCK_NS={STEP_NS}"]


def record(steps, *flags, **expected):
    """A spin ends as the clock ticks, so what follows `spin 1` has a whole tick to itself."""
    return harness.record(
        [*COARSE, *harness.script(steps)], "--clock=monotonic", *flags, **expected
    )


def test_calls_of_no_ticks_are_counted_and_the_total_is_whole_ticks():
    report = record("init; repeat 3 {; for k 1; repeat 20 {; for k; }; }; finalize")
    kernel = report.one("kernels", label="k")
    assert (kernel["calls"], kernel["min_s"], kernel["median_s"]) == (63, 0, 0)
    ticks = kernel["total_s"] * 1e9 / STEP_NS
    assert ticks >= 3 and ticks == pytest.approx(round(ticks))


def test_the_clocks_step_is_found():
    """On a busy machine a kernel may miss a tick and take two, so there are many kernels."""
    report = record("init; repeat 12 {; for k$i 1; for k$i; for k$i; }; finalize")
    assert report["processes"][0]["clock_step_s"] == pytest.approx(STEP_NS / 1e9)


def test_a_pop_ends_the_later_of_two_regions_that_began_in_one_tick():
    steps = "init; spin 1; push outer; begin for k; push inner; end for k; pop; for in-outer; pop"
    assert "outer/in-outer" in record(f"{steps}; finalize").paths()


def test_a_pop_ends_a_new_region_before_one_that_was_left_open_in_the_same_tick():
    steps = "init; spin 1; begin for k; push left; end for k; push new; pop; for outside; pop"
    assert "outside" in record(f"{steps}; finalize").paths()


def test_a_window_holds_its_own_steps_and_in_their_order():
    steps = "init; spin 1; repeat 9 {; push step; for k$i; pop; }; spin 1; finalize"
    record(steps, "--trace-region=step:3..4")
    assert [row["name"] for row in table("events")] == ["k2", "step", "k3", "step"]


def test_receives_that_are_posted_in_one_tick_get_their_own_messages():
    program = [*COARSE, jobs.PROGRAMS / "app_mpich", "posted"]
    flags = ["--clock=monotonic", "--trace"]
    assert execute(*jobs.command_for(on_mpi("mpich", 1), program, flags)).returncode == 0
    sent, received = (
        {row["flow"]: row["bytes"] for row in table("events") if row["kind"] == kind}
        for kind in ("send", "receive")
    )
    assert sent == received and len(sent) == 20


def test_a_run_that_took_no_time_has_no_figure_that_is_not_a_number():
    steps = (
        "spin 1; init; create s; allocate Host x 1 8; repeat 40 {; push step; start s; for k;"
        "stop s; copy Host x Host y 8; fence f; pop; }; finalize"
    )
    report = record(steps, "--trace", "--repeat=3", stdout="done\n" * 3)
    assert report.calls("kernels") == {"k": 120}
    Path("base.json").write_text(json.dumps(report))
    assert harness.quern("report", "run", "--html=page.html").returncode == 0
    texts = [
        report.screen,
        output_of("report", "run", "--all"),
        output_of("report", "run", "--what-if=k=50"),
        output_of("diff", "base.json", "run"),
    ]
    assert not re.search(r"\b(nan|inf)\b", "".join(texts), re.IGNORECASE)
    assert Report("run", "--what-if=k=50")["what_if"][0]["would_take_s"] >= 0

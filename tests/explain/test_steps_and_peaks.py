# SPDX-License-Identifier: Apache-2.0
"""Steps and needless memory, on sequences of events that are spelt out."""
import pytest

from harness import output_of, record

MIB = 1 << 20


def parts_of(report):
    return [(each["name"], each["calls"]) for each in report["step_kernels"]]


def test_a_step_is_timed_apart_from_set_up_and_from_what_follows():
    report = record(
        "init; for mesh 100000; for forces 2000; sleep 400000;"
        "repeat 50 {; for forces 2000; for move 1000; spin 1000; }; for output 50000; finalize"
    )
    steps = report["steps"]
    assert steps["count"] == 50 and parts_of(report) == [("forces", 1), ("move", 1)]
    # A busy machine can only lengthen each part, and together they cannot exceed the run.
    assert steps["step_s"] > 0.0039 and steps["setup_s"] > 0.5 and steps["after_s"] > 0.05
    assert steps["setup_s"] + 48 * steps["step_s"] + steps["after_s"] < report["wall_s"]
    assert "Steps: " in report.screen


@pytest.mark.parametrize(
    "body, count, parts",
    [
        (
            "repeat 3 {; for flux; for add; }; for limit",
            40,
            [("flux", 3), ("add", 3), ("limit", 1)],
        ),
        ("repeat 5 {; for a; for b; }; for sort", 200, [("a", 1), ("b", 1), ("sort", 0.2)]),
        (
            "for a; repeat 17 {; for solve; }; for b; for c",
            40,
            [("a", 1), ("solve", 17), ("b", 1), ("c", 1)],
        ),
    ],
    ids=["stages", "now and then", "an inner solver"],
)
def test_kernels_may_run_more_or_less_often_than_steps(body, count, parts):
    report = record(f"init; repeat 40 {{; {body}; spin 3000; }}; finalize")
    # A first step that was stalled passes for set-up.
    assert report["steps"]["count"] in (count, count - 1)
    assert parts_of(report) == [(name, pytest.approx(calls, rel=0.03)) for name, calls in parts]


def test_a_program_that_repeats_nothing_has_no_steps():
    report = record("init; repeat 30 {; for kernel$i; }; finalize")
    assert report["steps"] is None and "Steps" not in report.screen
    assert "No sequence" in output_of("report", "run", "--steps")


def needless_in(steps):
    (space,) = record(f"init; {steps}; finalize")["memory"]
    return {each["label"]: each["needless_at_peak_bytes"] for each in space["views"]}


def test_views_that_share_a_label_and_live_on_are_needed():
    steps = f"allocate Host x 1 {MIB}; allocate Host x 2 {2 * MIB}; repeat 9 {{; for work; }}"
    assert needless_in(f"{steps}; deallocate Host x 2 {2 * MIB}; deallocate Host x 1 {MIB}") == {
        "x": 0
    }


def test_a_copy_that_was_replaced_before_the_peak_is_not_blamed():
    grow = f"allocate Host x 1 {MIB}; allocate Host x 2 {2 * MIB}; deallocate Host x 1 {MIB}"
    assert needless_in(f"{grow}; allocate Host y 3 {9 * MIB}") == {"x": 0, "y": 0}


def test_a_mirror_in_its_originals_space_is_needless():
    assert needless_in(f"allocate Host x 1 {MIB}; allocate Host x_mirror 2 {MIB}") == {
        "x": 0,
        "x_mirror": MIB,
    }

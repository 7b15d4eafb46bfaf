# SPDX-License-Identifier: Apache-2.0
"""quern causal, on programs whose pieces take planted times."""
from pathlib import Path

import pytest

import harness
from causal.experiments import experiment, gains, targets
from harness import BUILD, SEDOV, Report, quern, script, word
from timing import expect_near, expect_order, timed

FOREIGN = BUILD / "tests/foreign_points"
CHAIN = "init; repeat 300 {; push step; for long 2000; for short 1000; spin 1000; pop; }; finalize"


def asleep(label, milliseconds):
    """A kernel that spun until a deadline would swallow the pauses of experiments."""
    return f"begin for {label}; sleep {milliseconds}000; end for {label}"


@timed
def test_with_no_annotation_a_region_counts_steps_and_a_chain_pays_in_proportion():
    report = experiment(CHAIN, "--targets=kernels")
    assert report["causal"]["point"] == {"kind": "region", "label": "step"}
    if expect_near(gains(report), {"long": 0.25, "short": 0.125}, abs=0.03):
        assert '1. Making kernel "long" 50% faster makes the program 2' in report.screen
    assert "causal-pauses" not in report.warnings and not Path("run/causal.qplan").exists()


def with_rare(work, steps, cycles):
    """Each cycle has the work once, and then that many steps of a kernel that takes 2 ms."""
    return f"repeat {cycles} {{; {work}; repeat {steps} {{; for force 2000; }}; }};"


@timed
def test_a_kernel_in_one_step_of_twenty_gets_its_share_and_so_does_the_rest():
    set_up = "repeat 3 {; for rebuild 100000; };"
    report = experiment(f"init; {set_up} {with_rare('for rebuild 10000', 20, 30)}", budget="2s")
    assert report["causal"]["cycle_steps"] == 20 and "only once in 20 steps" in report.screen
    expect_near(gains(report), {"force": 0.4, "rebuild": 0.1}, abs=0.03)


@timed
def test_rare_work_is_found_though_the_first_steps_agreed_without_it():
    steps = "init; repeat 600 {; for force 2000; };" + with_rare("for output 100000", 100, 6)
    report = experiment(steps, *targets("force"), "--progress=force", "--tolerance=5", budget="4s")
    assert report["causal"]["cycle_steps"] == 100
    expect_near(gains(report), {"force": 0.4}, abs=0.04)


@timed
def test_a_rare_kernel_pays_in_part_beside_another_thread():
    """A cycle takes 40 ms and the longer of the two. So halving the rebuild saves 10 of 80."""
    both = f"only 0 {{; {asleep('rebuild', 40)}; }}; only 1 {{; {asleep('beside', 30)}; }}"
    steps = "init;" + with_rare(f"threads 2 {{; {both}; }}", 20, 30)
    flags = [*targets("rebuild"), "--progress=force", "--tolerance=5"]
    report = experiment(steps, *flags, budget="12s")
    assert report["causal"]["cycle_steps"] == 20
    expect_near(gains(report), {"rebuild": 0.125}, abs=0.05)


@timed
def test_the_costliest_kernel_is_worth_nothing_beside_a_slower_thread():
    long, others = asleep("long", 8), f"{asleep('middle', 6)}; {asleep('short', 4)}"
    steps = f"threads 2 {{; only 0 {{; {long}; }}; only 1 {{; {others}; }}; }}; progress step"
    report = experiment(
        f"init; repeat 400 {{; {steps}; }}", *targets("long", "middle"), budget="5s"
    )
    expect_near(gains(report), {"long": 0.0, "middle": 0.2}, abs=0.08)


@pytest.mark.parametrize("style", ["coz", "causal", "rocprofsys"])
@timed
def test_other_tools_points_give_throughput_and_latency_for_a_function(style):
    if style == "coz" and not Path("/usr/include/coz.h").exists():
        pytest.skip("Coz is not installed")
    report = experiment([FOREIGN, style, 400], *targets("serve", "tidy"), budget="2s")
    assert report["causal"]["point"] == {"kind": "throughput", "label": "step"}
    assert report.one("progress", kind="end", label="request")["visits"] % 400 == 0
    expect_near(gains(report), {"serve": 0.375, "tidy": 0.125}, abs=0.08)
    expect_near(report["causal"]["latency_s"], 0.003, rel=0.3)
    expect_near(gains(report, "latency_gain"), {"serve": 0.5, "tidy": 0}, abs=0.15)


@timed
def test_a_line_is_a_target():
    lines = (harness.SOURCE / "tests/programs/foreign_points.cpp").read_text().splitlines()
    (place,) = [f"foreign_points.cpp:{n}" for n, line in enumerate(lines, 1) if "spin(3)" in line]
    report = experiment([FOREIGN, "causal", 300], *targets(place), budget="2s")
    expect_near(gains(report), {place: 0.375}, abs=0.08)


def test_the_solver_needs_no_set_up_and_keeps_its_results():
    if not SEDOV.exists():
        pytest.skip("the solver was not built")
    command = [SEDOV, "-s", 10 if harness.SANITIZE else 20, "-i", 200, "-p"]
    flags = ["--speedups=20", "--tolerance=5", "--budget=30s"]
    variables = {"OMP_NUM_THREADS": "1", "LSAN_OPTIONS": "detect_leaks=0"}
    result = quern("causal", "-o", "run", *flags, "--", *command, env=variables)
    assert result.returncode == 0 and "1. Making " in result.stderr, result.stderr
    cycles = {line for line in result.stdout.splitlines() if line.startswith("cycle")}
    assert len(cycles) == 200 and cycles < set(
        harness.execute(*command, env=variables).stdout.splitlines()
    )
    assert Report("run")["causal"]["point"] == {"kind": "throughput", "label": "step"}


def test_append_adds_experiments_to_a_run():
    flags = [*targets("long"), "--tolerance=0.001"]
    before = experiment(CHAIN, *flags, budget="1s")
    after = experiment(CHAIN, *flags, "--append", budget="1s")
    assert len(after["executions"]) == 2
    assert after["causal"]["experiments"] > before["causal"]["experiments"] > 0


def test_append_keeps_the_point_and_the_speed_ups_unless_told_otherwise():
    before = experiment(CHAIN, *targets("long"), "--progress=short", budget="1s")
    again = ["causal", "--append", "--budget=1s", "--tolerance=0.001", *targets("long")]
    assert quern(*again, "-o", "run", "--", *script(CHAIN)).returncode == 0
    after = Report("run")
    assert after["causal"]["point"] == before["causal"]["point"]
    assert [each["percent"] for each in after["predictions"][0]["speedups"]] == [50]
    last = experiment(CHAIN, *targets("long"), "--append", "--progress=step", budget="1s")
    assert f"leaves out {after['causal']['experiments']} experiments" in last.screen


@timed
def test_what_only_sets_up_is_not_ranked_and_does_not_use_up_the_budget():
    steps = CHAIN.replace("init;", "init; repeat 3 {; for set-up 20000; };")
    report = experiment(steps, *targets("set-up"), budget="20s")
    assert 'In no step of their experiments: "set-up"' in report.screen
    expect_order(report["wall_s"], 15)


@pytest.mark.parametrize(
    "steps, flags, advice",
    [
        ("init; for once 1000", [], 'Put QUERN_PROGRESS_NAMED("step") at the end'),
        (
            "init; repeat 3 {; for k 1000; progress p; }",
            [],
            'too little data: an execution reaches "p" 3 times',
        ),
        ("init; repeat 50 {; for k 100; }", ["--progress=x"], 'never reached. These repeat: "k"'),
        ("init; repeat 50 {; for k 100; }", targets("x"), 'function or line is called "x"'),
        (
            "init; repeat 50 {; for k 100; }",
            [*targets("k"), "--targets=regions"],
            "--targets names",
        ),
        ("init; repeat 50 {; for k 2000; }", ["--budget=1ms"], "Raise --budget"),
    ],
    ids=["no point", "short", "wrong point", "wrong target", "wrong kind", "no time"],
)
def test_too_little_data_is_said_with_its_cure(steps, flags, advice):
    report = experiment(steps, *flags)
    assert advice in report.screen
    assert report["predictions"] == [] and len(report["executions"]) == 1


def test_a_failure_ends_the_experiments_with_the_programs_status():
    report = experiment("init; repeat 50 {; for k 100; }; exit 7", status=7)
    assert len(report["executions"]) == 1


def test_any_label_can_be_a_target():
    label = 'a="b"\t\x1b[2J é'
    report = experiment(CHAIN.replace("long", word(label)), *targets(label))
    assert list(gains(report)) == [label] and "\x1b" not in report.screen


@pytest.mark.parametrize(
    "flag, cure",
    [
        ("--speedups=0", "from 1 to 90"),
        ("--speedups=100", "from 1 to 90"),
        ("--budget=3000000h", "60s"),
        ("--budget=soon", "60s"),
        ("--targets=loops", "kernel,"),
    ],
)
def test_bad_flags_run_nothing(flag, cure):
    result = quern("causal", flag, "--", *script("init"))
    assert (result.returncode, result.stdout) == (2, "") and cure in result.stderr


def test_points_are_counted_in_a_plain_run_too():
    points = harness.record("init; repeat 3 {; arrive r; progress p; }; depart r")["progress"]
    assert {(each["kind"], each["label"]): each["visits"] for each in points} == {
        ("throughput", "p"): 3,
        ("begin", "r"): 3,
        ("end", "r"): 1,
    }

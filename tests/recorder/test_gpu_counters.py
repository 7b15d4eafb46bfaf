# SPDX-License-Identifier: Apache-2.0
"""How --explain reads a GPU's counters, against the stand-in of programs/fake_counters.cpp."""
import pytest

from harness import CUDA, FAKE_FLAGS, FAKE_START, needs_fake_cuda, record

pytestmark = needs_fake_cuda
ASIDE = "(quern reading counters)"


def kernel(label, microseconds, blocks, threads=128, registers=32, shared=0):
    launch = f"fake run body {microseconds} {blocks} {threads} {registers} {shared}"
    return f"begin for {label} {CUDA}; {launch}; end for {label};"


def explain(monkeypatch, mode, steps, flags=("--explain",)):
    monkeypatch.setenv("FAKE_COUNTERS", mode)
    return record(f"{FAKE_START} {steps} finalize", *FAKE_FLAGS, *flags)


def gpu_of(report, label):
    return report.one("kernels", label=label)["explain"]["gpu"]


def test_a_few_launches_of_each_costly_kernel_are_read_and_their_cost_is_set_aside(monkeypatch):
    step = kernel("a", 2000, 5000) + kernel("b", 1000, 7000) + kernel("cheap", 5, 9000)
    report = explain(monkeypatch, "allowed", f"repeat 600 {{; push step; {step} pop; }};")
    assert report.calls("kernels") == {"a": 600, "b": 600, "cheap": 600} and report.warnings == {}
    for label, blocks in ("a", 5000), ("b", 7000):
        found = gpu_of(report, label)
        assert (found["memory_bytes"], found["double_operations"]) == (1000 * blocks, 1000 * blocks)
    assert gpu_of(report, "cheap")["memory_bytes"] is None
    # The first set is split here, so each kernel has three. A thread waits before and after each.
    aside = report.one("device_calls", label=ASIDE)
    assert aside["calls"] == 2 * 3 * 2 and aside["total_s"] > 6 * 0.02
    rest = report["wall_s"] - aside["total_s"]
    assert report.one("regions", name="step")["total_s"] < rest
    assert 598 * report["steps"]["step_s"] < rest


def test_of_launches_that_differ_those_that_take_most_time_are_read(monkeypatch):
    step = kernel("a", 100, 300) * 3 + kernel("a", 2000, 6000) + kernel("a", 500, 1500)
    found = gpu_of(explain(monkeypatch, "allowed", f"repeat 200 {{; {step} }};"), "a")
    assert found["memory_bytes"] == 6_000_000


def test_no_other_threads_launch_is_counted(monkeypatch):
    step = kernel("b", 1, 9) + kernel("a", 300, 5000) + "sleep 900;"
    report = explain(monkeypatch, "allowed", f"threads 2 {{; repeat 500 {{; {step} }}; }};")
    assert report.calls("kernels")["a"] == 1000
    assert gpu_of(report, "a")["memory_bytes"] == 5_000_000


@pytest.mark.parametrize(
    "mode, reason",
    [
        ("refused", "NVreg_RestrictProfilingToAdminUsers=0"),
        ("busy", "another process"),
        ("stuck", "a kernel did not end"),
    ],
)
def test_without_counters_the_run_is_whole_and_says_why(monkeypatch, mode, reason):
    step = kernel("narrow", 2000, 4) + kernel("wide", 1000, 7000)
    report = explain(monkeypatch, mode, f"repeat 200 {{; {step} }};")
    assert report["complete"] and report.calls("kernels") == {"narrow": 200, "wide": 200}
    assert report.warnings == {"no-gpu-counters": 1} and reason in report.message("no-gpu-counters")
    limits = {each["label"]: each["explain"]["limit"] for each in report["kernels"]}
    assert limits == {"narrow": "parallelism", "wide": "unknown"}


def test_any_run_has_the_verdicts_that_need_no_counters(monkeypatch):
    steps = (
        kernel("narrow", 20_000, 4)
        + kernel("scratch", 500, 9000, 64, 32, 100_000)
        + kernel("short", 2, 9000)
        + kernel("registers", 500, 9000, 128, 255)
    )
    report = explain(monkeypatch, "allowed", f"repeat 3 {{; {steps} }};", flags=())
    limits = {each["label"]: (each["explain"] or {}).get("limit") for each in report["kernels"]}
    assert limits == {
        "narrow": "parallelism",
        "scratch": "occupancy",
        "short": "launch",
        "registers": None,
    }
    found = gpu_of(report, "scratch")
    assert (found["most_occupancy"], found["occupancy_bound"]) == (2 * 2 / 64, "shared memory")
    assert "Why narrow is slow (parallelism)" in report.screen
    assert ASIDE not in report.calls("device_calls")

# SPDX-License-Identifier: Apache-2.0
"""On a real GPU, if the build's Kokkos has CUDA. gpu_app.cpp has the known figures."""
import os
import re

import pytest

from harness import BUILD, SEDOV, Report, execute, output_of, quern, table

GPU_APP = BUILD / "tests/gpu/gpu_app"
MIB = 1 << 20
pytestmark = pytest.mark.skipif(not GPU_APP.exists(), reason="the build's Kokkos has no CUDA")

# Set this to test another CUPTI than the one that quern finds.
CUPTI = ["--cupti", os.environ["TEST_CUPTI"]] if "TEST_CUPTI" in os.environ else []


def record(*command, flags=(), status=0):
    result = quern("run", "-o", "run", *CUPTI, *flags, "--", *command)
    assert result.returncode == status, result.stderr
    return result.stdout, Report("run")


def work_of(report, owner, kind="device-kernel"):
    return [
        work for work in report["device_work"] if (work["owner"], work["kind"]) == (owner, kind)
    ]


def launches_of(report, owner, kind="device-kernel"):
    return sum(work["calls"] for work in work_of(report, owner, kind))


def assert_all_is_labelled(report):
    total = sum(work["total_s"] for work in report["device_work"])
    owned = sum(
        w["total_s"] for w in report["device_work"] if w["owner_kind"] not in (None, "region")
    )
    assert owned >= 0.999 * total and report.warnings == {}
    assert not any(kernel["fenced"] for kernel in report["kernels"])


def test_the_solver_keeps_its_answer_and_each_launch_its_label():
    output, report = record(SEDOV, "-s", 45)
    assert re.search(r"count\s*=\s*1477\s.*Energy =\s*4.234875e\+05", output, re.DOTALL)
    assert_all_is_labelled(report)
    for kernel in report["kernels"]:
        if kernel["origin"] == "user":
            assert len({work["label"] for work in work_of(report, kernel["label"])}) == 1
            assert launches_of(report, kernel["label"]) == kernel["calls"]


def test_each_of_many_short_launches_keeps_its_label():
    _, report = record(GPU_APP, "launches", 200_000, 2000)
    assert_all_is_labelled(report)
    for label in "first", "second", "third", "fourth":
        assert launches_of(report, label) == 50_000
    assert report["device_idle"] and report["gpus"][0]["busy_s"] < report["wall_s"]


def test_times_agree_with_the_gpus_own_clock():
    output, report = record(GPU_APP, "durations")
    assert 0 < report["empty_kernel_s"] < 2e-6
    assert not any("quern" in work["label"] for work in report["device_work"])
    for microseconds, own in map(str.split, output.splitlines()):
        kernel = report.one("kernels", label=f"{microseconds} us")
        print(microseconds, own, kernel["device_s"] / kernel["calls"], kernel["device_median_s"])
        assert kernel["device_s"] / kernel["calls"] == pytest.approx(
            float(own), rel=0.03, abs=0.3e-6
        )


def test_two_streams_overlap_and_their_shares_do_not():
    _, report = record(GPU_APP, "streams")
    left, right = (report.one("kernels", label=label) for label in ("left", "right"))
    (gpu,) = report["gpus"]
    assert (left["device_s"], right["device_s"]) == pytest.approx((0.2, 0.2), rel=0.03)
    assert gpu["overlapped_s"] > 0.18 and gpu["busy_s"] < 0.22
    assert left["device_charged_s"] + right["device_charged_s"] <= gpu["busy_s"]


def test_a_trace_has_each_piece_of_work_after_its_launch():
    _, report = record(GPU_APP, "streams", flags=["--trace"])
    events = table("events")
    launched = {row["flow"]: row["start_ns"] for row in events if row["kind"] == "device-call"}
    left = [row for row in events if (row["kind"], row["name"]) == ("device-kernel", "left")]
    assert len(left) == launches_of(report, "left")
    assert all(row["start_ns"] > launched[row["flow"]] for row in left)
    on_gpu = sum(step["total_s"] for step in report["critical_path"] if step["on_gpu"])
    assert on_gpu == pytest.approx(0.2, rel=0.03)


def test_a_drifting_clock_does_not_move_the_blame_for_idle_time():
    """Each of the solver's steps finds the GPU idle, and launches this kernel first."""
    record(SEDOV, "-s", 90, flags=["--trace"])
    events = table("events")
    launched = {row["flow"]: row["start_ns"] for row in events if row["kind"] == "device-call"}
    first = ("device-kernel", "stress and hourglass forces")
    delays = sorted(
        row["start_ns"] - launched[row["flow"]]
        for row in events
        if (row["kind"], row["name"]) == first
    )
    assert delays[0] > 0 and delays[len(delays) * 3 // 4] < 20_000


def test_every_kind_of_work_goes_to_what_launched_it():
    output, report = record(GPU_APP, "kinds")
    assert output == execute(GPU_APP, "kinds").stdout and report.warnings == {}
    assert launches_of(report, "prefix") == 6 and launches_of(report, "sum") == 3
    assert launches_of(report, "large functor", "device-copy") == 3
    assert launches_of(report, report.one("kernels", view="x")["label"], "device-fill") == 1
    (down,) = work_of(report, 'copy "x" to "pinned" (Cuda to CudaHostPinned)', "device-copy")
    assert (down["label"], down["calls"], down["bytes"]) == ("device to host", 3, 24 * MIB)
    assert {work["name"]: work["calls"] for work in work_of(report, "graph")} == {
        "Relax": 5,
        "Spin": 5,
    }
    assert launches_of(report, "transform") >= 4
    launcher, waiter = (report.one("regions", name=name) for name in "AB")
    assert launcher["device_s"] == pytest.approx(0.05, rel=0.03) and waiter["device_s"] == 0
    assert waiter["total_s"] > 0.04
    thinking = report.one("regions", name="think")["id"]
    assert report.one("device_idle", id=thinking)["total_s"] == pytest.approx(0.3, rel=0.05)
    (shape,) = work_of(report, "large functor")
    assert (
        shape["grid"][0] * shape["block"][0] * shape["block"][1] == MIB and shape["registers"] > 0
    )


def test_threads_with_asynchronous_copies_keep_their_work_apart():
    _, report = record(GPU_APP, "threads")
    for number in range(4):
        kernel = report.one("kernels", label=f"thread {number}")
        assert launches_of(report, f"thread {number}") == 2000
        assert kernel["device_median_s"] == pytest.approx(1e-5 * (number + 1), abs=1.5e-6)
        assert report.one("copies", to=f"host {number}")["device_s"] > 0


def test_a_kill_loses_under_a_second_of_a_deep_queue():
    _, report = record(GPU_APP, "killed", status=-9)
    assert 2.0 <= report.one("kernels", label="queued")["device_s"] <= 3.1


def test_a_device_error_ends_the_program_as_it_would_alone():
    _, report = record(GPU_APP, "error", status=execute(GPU_APP, "error").returncode)
    assert (
        launches_of(report, "sound") == 10 and "after the fault" in report["processes"][0]["open"]
    )


@pytest.mark.parametrize("seconds, launches", [(0.05, 1), (5, 0)])
def test_an_exit_waits_only_briefly_for_work_in_flight(seconds, launches):
    _, report = record(GPU_APP, "exit", int(seconds * 1e9), status=3)
    assert (launches_of(report, "sound"), launches_of(report, "in flight")) == (10, launches)
    assert ("device-work-unfinished" in report.warnings) == (launches == 0)


@pytest.mark.skipif(bool(CUPTI), reason="the program takes the toolkit's CUPTI")
def test_with_cupti_taken_kernels_are_fenced_and_the_report_says_why():
    _, report = record(GPU_APP, "subscribed")
    kernel = report.one("kernels", label="2000 us")
    assert kernel["fenced"] and kernel["median_s"] == pytest.approx(0.002, rel=0.03)
    assert "uses CUPTI itself" in report.message("device-fallback")


def test_fences_can_be_asked_for():
    _, report = record(GPU_APP, "streams", flags=["--gpu=fence"])
    assert report.one("kernels", label="left")["total_s"] == pytest.approx(0.2, rel=0.03)
    assert report.warnings == {} and "fenced the device" in output_of("report", "--kernels")


def test_the_tracer_passes_its_check_and_the_doctors():
    _, report = record(GPU_APP, "streams", flags=["--gpu=trace"])
    assert_all_is_labelled(report)
    assert "It finds 27 of 27 launches" in " ".join(output_of("doctor", "--gpu", *CUPTI).split())


def test_a_tracer_that_withholds_its_records_fails_both():
    silent = ["--cupti", BUILD / "tests/gpu/libsilent_cupti.so"]
    _, report = record(GPU_APP, "streams", flags=["--gpu=trace", *silent])
    assert report.one("kernels", label="left")["total_s"] == pytest.approx(0.2, rel=0.03)
    assert "records for 0 of the 32 launches" in report.message("device-fallback")
    result = quern("doctor", "--gpu", *silent)
    assert result.returncode == 1 and "0 of the 32" in " ".join(result.stdout.split())

# SPDX-License-Identifier: Apache-2.0
"""A fence of quern's never hangs the program or spoils its work. tests/gpu has the real thing."""
import pytest

import harness
from harness import BUILD, CUDA, HIP, SYCL, record

each_runtime = pytest.mark.parametrize(
    "device, runtime", [(CUDA, "libcuda.so"), (HIP, "libamdhip64.so")]
)


def record_on(runtime, steps, output, *flags):
    start = f"load {BUILD / 'tests/fake_runtime' / runtime}; init;"
    return record(f"{start} {steps}; finalize", "--gpu=fence", *flags, stdout=output + "done\n")


def fenced_labels(report):
    return {kernel["label"] for kernel in report["kernels"] if kernel["fenced"]}


@each_runtime
def test_only_the_device_is_waited_for_and_not_kokkos_host_kernels(device, runtime):
    steps = f"begin for outer; launch k 0 {device}; end for outer; fake print-fences; print-fences"
    report = record_on(runtime, steps, "2 device fences\n0 fences\n")
    assert fenced_labels(report) == {"k"} and report.warnings == {}


def test_kokkos_own_fence_is_not_used_while_a_host_kernel_runs():
    steps = f"init; begin for outer; launch inner 0 {SYCL}; end for outer; print-fences;"
    report = record(f"{steps} launch later 0 {SYCL}; finalize", stdout="0 fences\ndone\n")
    assert fenced_labels(report) == {"later"} and report.warnings == {"launch-time-only": 1}


@each_runtime
def test_nothing_is_fenced_while_a_stream_is_captured(device, runtime):
    steps = f"fake capture; launch during 0 {device}; fake end-capture; launch after 0 {device}"
    report = record_on(runtime, steps, "captured\n")
    assert fenced_labels(report) == {"after"} and report.warnings == {"launch-time-only": 1}


@each_runtime
def test_a_kernel_that_waits_for_later_work_ends_the_fences(device, runtime):
    steps = f"begin for waiting {device}; fake block; end for waiting; launch later 0 {device};"
    report = record_on(runtime, f"{steps} fake release", "", "--fence-limit-s=1")
    assert "later" not in fenced_labels(report) and "1 s" in report.message("fences-stopped")


@harness.needs_fake_cuda
def test_a_program_that_subscribes_to_cupti_gets_it_and_its_later_work_is_fenced():
    early = f"{harness.launch('early', 1, 0, 20)} fake at 30000;"
    steps = f"{harness.FAKE_START} {early} fake subscribe; launch late 50000 {CUDA}; finalize"
    report = record(steps, *harness.FAKE_FLAGS, stdout="0\ndone\n")
    assert fenced_labels(report) == {"late"} and "CUPTI itself" in report.message("device-fallback")
    late = report.one("kernels", label="late")
    assert late["device_s"] == late["total_s"] > 0.0499
    assert report["gpus"][0]["busy_s"] == pytest.approx(0.02 + late["total_s"])

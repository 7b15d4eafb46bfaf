# SPDX-License-Identifier: Apache-2.0
"""A real Kokkos for HIP, on the stand-ins for ROCm. hip_app.cpp has the known figures."""
from collections import Counter

import pytest

from harness import BUILD, Report, execute, output_of, run_as_alone, succeed
from hip.rocm import DEBIAN, ROCM6, STAND_INS

APP = STAND_INS / "hip_app"
pytestmark = pytest.mark.skipif(not APP.exists(), reason="needs HIP")
VECTOR_BYTES = 8 * 100_000
KERNEL_S = 50e-6


def record(rocm, *flags):
    assert run_as_alone("env", f"LD_LIBRARY_PATH={rocm}", APP, flags=flags) == "done\n"
    return Report("run")


@pytest.fixture(params=["fenced", "traced", "refused"])
def report(request):
    flags = [] if request.param == "fenced" else ["--gpu=trace"]
    report = record(DEBIAN if request.param == "refused" else ROCM6, *flags)
    assert report.warnings == ({"device-fallback": 1} if request.param == "refused" else {})
    assert report.one("kernels", label="axpy")["fenced"] == (request.param != "traced")
    return report


def test_counts_are_exact(report):
    kernels = {
        k["name"]: (k["kind"], k["calls"], k["backend"])
        for k in report["kernels"]
        if k["origin"] != "kokkos"
    }
    assert kernels == {
        "axpy": ("for", 21, "HIP"),
        "dot": ("reduce", 7, "HIP"),
        "prefix": ("scan", 7, "HIP"),
        "rows": ("for", 7, "HIP"),
        "Lookup": ("for", 7, "HIP"),
    }
    assert report["kokkos"]["backend"] == "HIP" and report.paths()["step/axpy"] == 21
    assert report.calls("fences")["halo"] == 7
    assert not any("Tool" in fence["label"] for fence in report["fences"])


def test_bytes_are_exact(report):
    views = {
        (space["space"], view["label"]): (view["allocations"], view["allocated_bytes"])
        for space in report["memory"]
        for view in space["views"]
        if "Kokkos::" not in view["label"]
    }
    assert views == {
        ("HIP", "x"): (1, VECTOR_BYTES),
        ("HIP", "y"): (1, VECTOR_BYTES),
        ("HIP", "scratch"): (7, 7 * VECTOR_BYTES // 2),
        ("Host", "input"): (1, VECTOR_BYTES),
        ("HIPHostPinned", "output"): (1, VECTOR_BYTES),
    }
    assert {(c["from"], c["to"]): (c["calls"], c["bytes"]) for c in report["copies"]} == {
        ("input", "x"): (1, VECTOR_BYTES),
        ("y", "output"): (7, 7 * VECTOR_BYTES),
    }


def test_the_module_gives_each_launch_and_each_byte_to_its_kokkos_call():
    report = record(ROCM6, "--gpu=trace")
    launches, copied = Counter(), Counter()
    for work in report["device_work"]:
        if work["kind"] == "device-kernel":
            launches[work["owner"]] += work["calls"]
        copied[work["name"]] += work["bytes"]
    # A scan takes two passes.
    assert {"axpy": 21, "dot": 7, "prefix": 14, "rows": 7}.items() <= launches.items()
    axpy = report.one("device_work", owner="axpy", kind="device-kernel")
    assert axpy["total_s"] == pytest.approx(21 * KERNEL_S, rel=1e-3)
    assert (copied["host to device"], copied["device to host"]) == (VECTOR_BYTES, 7 * VECTOR_BYTES)
    rows = report.one("device_work", owner="rows", kind="device-kernel")
    assert (rows["grid"], rows["block"]) == ([40, 1, 1], [1, 128, 1])
    assert "Stand-in MI250X" in output_of("report", "run", "--gpu")


def test_labels_reach_the_real_roctx():
    """It has no listener here, but tells how many ranges are open."""
    variables = {"LD_LIBRARY_PATH": str(ROCM6)}
    command = [BUILD / "bin/quern", "run", "-o", "run", "--forward=roctx", "--", APP, "--ranges"]
    result = execute(*command, env=variables)
    assert (result.returncode, result.stdout) == (0, "1 2 0\ndone\n")
    assert list(Report("run").warnings) == ["launch-time-only"] and "ROCTx" not in result.stderr


@pytest.mark.parametrize("program", ["quern-sedov", "quern-fft-bench"])
def test_the_bundled_programs_have_code_for_the_card(program):
    assert b"amdgcn-amd-amdhsa--gfx9" in (BUILD / "bin" / program).read_bytes()


def test_the_recorder_and_the_command_need_nothing_of_rocm():
    for file in [BUILD / "bin/quern", *(BUILD / "lib/quern").glob("libquern*.so")]:
        assert "amdhip" not in succeed("ldd", file).stdout


def test_the_real_compiler_takes_the_doctors_kernel():
    result = execute(BUILD / "bin/quern", "doctor", "--gpu", env={"LD_LIBRARY_PATH": str(ROCM6)})
    assert "It finds 27 of 27 launches" in " ".join(result.stdout.split())

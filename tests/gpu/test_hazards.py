# SPDX-License-Identifier: Apache-2.0
"""On a real GPU: programs that a fence or a tracer could harm run as they do alone."""
import pytest

from harness import BUILD, Report, execute, library, quern

HAZARDS = BUILD / "tests/gpu/hazards"
pytestmark = pytest.mark.skipif(not HAZARDS.exists(), reason="the build's Kokkos has no CUDA")
each_timing = pytest.mark.parametrize("timing", ["auto", "fence"])

BLOCKING, NON_BLOCKING = 0, 1
GLOBAL, THREAD_LOCAL, RELAXED = 0, 1, 2


def record(output, *arguments, flags=()):
    options = {"env": {"OMP_NUM_THREADS": "4"}, "timeout": 25}
    result = quern("run", "-q", "-o", "run", *flags, "--", HAZARDS, *arguments, **options)
    assert (result.returncode, result.stdout, result.stderr) == (0, output, "")
    return Report("run")


def is_fenced(report, label):
    return report.one("kernels", label=label)["fenced"]


@each_timing
def test_the_workers_of_a_host_kernel_may_launch_on_the_device(timing):
    report = record("40 calls\n", "workers", flags=["--gpu", timing])
    assert report.calls("kernels")["inner"] == 40 and report.warnings == {}
    assert is_fenced(report, "inner") == (timing == "fence")


@pytest.mark.parametrize(
    "stream, mode", [(BLOCKING, GLOBAL), (NON_BLOCKING, THREAD_LOCAL), (NON_BLOCKING, RELAXED)]
)
def test_no_thread_fences_while_a_stream_is_captured(stream, mode):
    report = record("0 0, 8 calls\n", "capture", stream, mode, flags=["--gpu=fence"])
    labels = "before", "captured", "beside", "after"
    assert [is_fenced(report, label) for label in labels] == [True, False, False, True]
    assert report.warnings == {"launch-time-only": 2}


def test_a_capture_is_traced_when_its_graph_runs():
    report = record("0 0, 8 calls\n", "capture", NON_BLOCKING, GLOBAL)
    assert sum(w["calls"] for w in report["device_work"] if w["name"] == "Count") == 8


@pytest.mark.parametrize("stream", [BLOCKING, NON_BLOCKING])
def test_a_capture_is_safe_where_kokkos_loads_the_recorder(stream):
    variables = {"KOKKOS_TOOLS_LIBS": library(), "QUERN_OUTPUT": "run", "QUERN_GPU": "fence"}
    result = execute(HAZARDS, "capture", stream, GLOBAL, env=variables, timeout=25)
    assert (result.returncode, result.stdout) == (0, "0 0, 8 calls\n")


@each_timing
def test_a_kernel_may_wait_for_one_that_is_launched_later(timing):
    report = record("1 calls\n", "dependent", flags=["--gpu", timing, "--fence-limit-s=1"])
    assert ("fences-stopped" in report.warnings) == (timing == "fence")


def test_a_program_that_starts_to_use_cupti_gets_all_of_it():
    output = "0 errors, 14 callbacks, 7 records\n"
    assert execute(HAZARDS, "cupti").stdout == output
    report = record(output, "cupti")
    for label, calls in ("early", 10), ("late", 7):
        kernel = report.one("kernels", label=label)
        assert kernel["calls"] == calls and kernel["device_s"] >= 0.99e-3 * calls
    assert is_fenced(report, "late") and "uses CUPTI itself" in report.message("device-fallback")


@pytest.mark.parametrize(
    "scenario, line",
    [
        ("workers", "40 calls"),
        ("capture", "0 0, 8 calls"),
        ("dependent", "1 calls"),
        ("cupti", "0 errors, 14 callbacks, 7 records"),
    ],
)
def test_reading_counters_harms_none_of_them(scenario, line):
    result = quern("run", "-q", "--explain", "--", HAZARDS, f"long-{scenario}", timeout=40)
    assert (result.returncode, set(result.stdout.splitlines()), result.stderr) == (0, {line}, "")

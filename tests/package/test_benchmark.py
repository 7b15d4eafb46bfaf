# SPDX-License-Identifier: Apache-2.0
"""quern::benchmark, on kernel_benchmarks.cpp."""
import json
import re
from pathlib import Path

import pytest

from harness import BUILD, SOURCE, Report, execute, quern
from timing import expect_order, timed

SUITE = BUILD / "tests/package/kernel_benchmarks"
pytestmark = pytest.mark.skipif(not SUITE.exists(), reason="the build found no Google Benchmark")
QUICK = ["--benchmark_min_time=0.02", "--quern_copy_bandwidth=0"]


def measure(pattern, *flags, status=0):
    flags = [*QUICK, f"--benchmark_filter={pattern}", "--benchmark_out=out.json", *flags]
    result = execute(SUITE, *flags)
    assert result.returncode == status, result.stderr
    cases = json.loads(Path("out.json").read_text())["benchmarks"]
    return {case["name"].replace("/manual_time", ""): case for case in cases}


@timed
def test_set_up_is_left_out_and_the_body_counted_to_its_end():
    case = measure("with_set_up/500")["with_set_up/500"]
    expect_order(500e-6, case["min_s"], 1e-3)


def test_a_long_set_up_stops_at_its_cap_and_says_so():
    flags = ["--benchmark_min_time=1", "--quern_max_untimed=0.05"]
    case = measure("with_set_up/10", *flags)["with_set_up/10"]
    assert case["calls"] <= 11 < case["iterations"]
    assert case["label"].startswith("target not reached: --quern_max_untimed stopped it after")
    assert case["real_time"] >= 10_000  # ns, though fewer calls were made than asked for


@timed
def test_slow_first_calls_are_reported_apart():
    case = measure("slow_start", "--benchmark_min_time=0.001")["slow_start"]
    expect_order(1e-3, case["min_s"], 5.9e-3)
    assert case["first_s"] >= 6e-3
    assert case["calls"] <= 5  # so all would have been slow, but for the warm-up


def test_each_set_of_arguments_has_its_own_first_call():
    assert measure("two_arguments")["two_arguments/1/3000"]["first_s"] >= 3e-3


def test_a_sweep_covers_types_layouts_and_sizes_and_counts_bytes():
    cases = measure("copy", "--benchmark_min_time=0.001", "--quern_copy_bandwidth=20")
    assert list(cases) == [
        f"copy<{real},Layout{side}>/{size}"
        for real in ("float", "double")
        for side in ("Left", "Right")
        for size in (2, 8, 20)
    ]
    case = cases["copy<double,LayoutLeft>/20"]
    assert (case["MB_in"], case["MB_out"]) == pytest.approx((0.1605, 0.16))
    assert case["GB/s"] == pytest.approx(320_500 / case["real_time"])
    assert case["%copy"] == pytest.approx(case["GB/s"] * 5)


@timed
def test_a_case_is_broken_down_by_kernel_whatever_the_labels():
    case = measure("two_kernels", "--quern_kernels")["two_kernels"]
    kernels = {key: value for key, value in case.items() if key.startswith("kernel:")}
    assert set(kernels) == {"kernel:short", 'kernel:"long"\\\\x0A\\xFF'}
    assert kernels.pop("kernel:short") >= 100e-6 and kernels.popitem()[1] >= 400e-6
    expect_order(case["min_s"], 3e-3, case["plan_s"])


def test_under_quern_each_case_is_a_region_and_flushing_precedes_each_call():
    flags = ["--benchmark_filter=slow_start", "--benchmark_min_time=1e-4", "--quern_flush_caches"]
    result = quern("run", "-o", "run", "--", SUITE, *QUICK, *flags, "--quern_max_warmup=0")
    assert result.returncode == 0, result.stderr
    paths = Report("run").paths()
    assert paths["slow_start/quern: cache flush"] == paths["slow_start/spin"] == 1


def test_the_context_tells_what_was_measured_and_where():
    flags = ["--benchmark_filter=slow_start", "--benchmark_min_time=0.001"]
    context = json.loads(execute(SUITE, *flags, "--benchmark_format=json").stdout)["context"]
    assert context["project"] == "quern"
    assert f"VERSION {context['project_version']}" in (SOURCE / "CMakeLists.txt").read_text()
    assert re.fullmatch(r"\d\.\d+\.\d+", context["kokkos_version"])
    assert context["kokkos_backend"] and context["device"] != "unknown"
    assert re.match(r"main thread on CPUs \d", context["thread_binding"])
    assert float(context["copy_bandwidth_gb_s"]) > 0


def test_the_console_leaves_out_what_only_the_json_needs():
    output = execute(SUITE, *QUICK, "--benchmark_filter=slow_start").stdout
    assert "first_s" in output and "median_s" not in output


def test_a_faulty_case_is_an_error_and_the_others_still_run():
    cases = measure("faulty|slow_start", status=1)
    assert {name: case.get("error_message") for name, case in cases.items()} == {
        "slow_start": None,
        "faulty_throws": "out of luck",
        "faulty_never_runs": "the case did not call run()",
        "faulty_has_no_size": "size() needs .range() or .sizes() where the case is registered",
    }


@pytest.mark.parametrize("flag", ["--quern_max_warmup=soon", "--quern_kernels=2", "--quern_what"])
def test_a_bad_flag_is_named(flag):
    result = execute(SUITE, flag)
    assert result.returncode == 1 and flag in result.stderr and result.stdout == ""


def test_help_lists_the_flags_of_both():
    output = execute(SUITE, "--help").stdout
    assert "--benchmark_filter" in output and "--quern_flush_caches" in output

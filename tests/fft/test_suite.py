# SPDX-License-Identifier: Apache-2.0
"""quern-fft-bench checks each result itself, and ends with status 1 if one is wrong."""
import json
from pathlib import Path

import pytest

from harness import BUILD, SANITIZE, execute

BENCH = BUILD / "bin/quern-fft-bench"
COMPARE = Path("/usr/share/benchmark/compare.py")
KINDS = ["forward", "inverse", "real", "inverse_real"]
pytestmark = pytest.mark.skipif(not BENCH.exists(), reason="quern-fft-bench is not built")


def measure(pattern, *flags, out="out.json", **options):
    quick = ["--benchmark_min_time=1e-4", "--quern_max_warmup=0", "--quern_copy_bandwidth=0"]
    words = [*quick, f"--benchmark_filter={pattern}", f"--benchmark_out={out}", *flags]
    result = execute(BENCH, *words, **options)
    cases = json.loads(Path(out).read_text())["benchmarks"]
    return result.returncode, {case["name"].replace("/manual_time", ""): case for case in cases}


def test_the_suite_has_every_kind_precision_layout_and_size():
    assert execute(BENCH, "--benchmark_list_tests").stdout.split() == [
        f"{kind}_{rank}d<{real},Layout{side}>/{least << power}/manual_time"
        for rank, least in ((1, 4096), (2, 256))
        for kind in KINDS
        for real in ("float", "double")
        for side in ("Left", "Right")
        for power in range(5)
    ]


def test_each_transform_gives_the_known_result_and_counts_its_bytes():
    status, cases = measure("1d.*/8192/|2d.*/256/")
    assert (status, len(cases)) == (0, 32)
    assert all(case["plan_s"] > 0 and case["GB/s"] > 0 for case in cases.values())
    for name, bytes_in, bytes_out in [
        ("forward_1d<float,LayoutLeft>/8192", 8 * 8192, 8 * 8192),
        ("real_2d<double,LayoutLeft>/256", 8 * 256 * 256, 16 * 129 * 256),
        ("inverse_real_1d<float,LayoutRight>/8192", 8 * 4097, 4 * 8192),
    ]:
        moved = cases[name]["MB_in"], cases[name]["MB_out"]
        assert moved == pytest.approx((bytes_in / 1e6, bytes_out / 1e6))


def test_a_plan_that_fftw_chose_by_trial_gives_the_known_result():
    status, cases = measure("^real_1d<float,LayoutLeft>/4096/", "--fft_try_plans")
    assert (status, len(cases)) == (0, 1)


@pytest.mark.skipif(bool(SANITIZE), reason="the sanitizer must be loaded first")
def test_a_wrong_result_is_an_error():
    if "libfftw3" not in execute("ldd", BENCH).stdout:
        pytest.skip("it does not use a shared FFTW")
    execute("cc", "-shared", "-o", "idle.so", "-xc", "-", input="void fftw_execute(void) {}")
    preload = {"LD_PRELOAD": "./idle.so"}
    status, cases = measure("^forward_1d<double,LayoutLeft>/4096/", env=preload)
    (case,) = cases.values()
    assert status == 1
    assert case["error_message"] == "the result differs from the known transform by 1 of its norm"


@pytest.mark.skipif(not COMPARE.exists(), reason="libbenchmark-tools is not installed")
def test_compare_py_of_google_benchmark_reads_the_json():
    for out in ("a.json", "b.json"):
        measure("^forward_1d<float,LayoutLeft>/4096/", "--benchmark_repetitions=3", out=out)
    result = execute("/usr/bin/python3", COMPARE, "--no-color", "benchmarks", "a.json", "b.json")
    assert result.returncode == 0, result.stderr
    assert "forward_1d<float,LayoutLeft>/4096/manual_time_pvalue" in result.stdout

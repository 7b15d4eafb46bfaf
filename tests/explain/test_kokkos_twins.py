# SPDX-License-Identifier: Apache-2.0
"""Live verdicts on real Kokkos. benchmarks/verdicts.py has those that depend on the bandwidth."""
import os
import platform

import pytest

from harness import BUILD, Report, execute, quern
from timing import expect_order, timed

TWINS = BUILD / "tests/explain/limit_twins"
pytestmark = pytest.mark.skipif(not TWINS.exists(), reason="a sanitizer would distort the times")
needs_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="it decodes only x86-64")


def explain(name, variant="faulty"):
    if not execute(TWINS, variant, 0, name).stdout or len(os.sched_getaffinity(0)) < 2:
        pytest.skip("it needs OpenMP")
    command = ["env", "OMP_PROC_BIND=true", TWINS, variant, 0.4, name]
    result = quern("run", "--explain", "--force", "-o", "run", "--", *command)
    assert result.returncode == 0, result.stderr
    found = Report("run").one("kernels", label=name)["explain"]
    assert f"({found['limit']}):" in result.stderr
    return found


def is_busy(found):
    """A stall can look like threads that wait."""
    return not expect_order(found["waiting_share"], 0.25)


@needs_x86
@pytest.mark.parametrize(
    "limit, view, pattern", [("stride", "A", "strided"), ("gather", "table", "gather")]
)
@timed
def test_the_view_that_a_kernel_waits_for_is_named_with_its_pattern(limit, view, pattern):
    found = explain(limit)
    first = found["views"][0]
    assert (first["label"], first["pattern"]) == (view, pattern)
    assert first["stride_bytes"] == {"stride": 2000 * 8}.get(limit)
    assert f"{view.lower()}(" in max(found["lines"], key=lambda line: line["share"])["text"]
    if expect_order(0.5, first["share"]) and not is_busy(found):
        assert found["limit"] == limit


@pytest.mark.parametrize(
    "limit",
    [pytest.param("atomics", marks=needs_x86), pytest.param("divides", marks=needs_x86)]
    + ["library-math"],
)
@timed
def test_costly_instructions_and_calls_are_found(limit):
    found = explain(limit)
    if expect_order(0.5, found[f"{limit.replace('-', '_')}_share"]) and not is_busy(found):
        assert found["limit"] == limit


def test_any_processor_gives_the_line_that_calls_the_mathematics_library():
    found = explain("library-math")
    assert found["library_math_share"] > 0
    assert any("std::pow(" in line["text"] for line in found["lines"])


@pytest.mark.parametrize("limit, idle", [("imbalance", 0), ("parallelism", 1)])
@timed
def test_threads_that_wait_are_told_from_threads_without_work(limit, idle):
    found = explain(limit)
    if expect_order(0.33, found["waiting_share"], 0.6):
        assert (found["limit"], found["threads_without_work"]) == (limit, idle)


@needs_x86
@timed
def test_a_sweeps_memory_is_measured_and_nothing_else_is_blamed():
    found = explain("bandwidth")
    assert {each["label"]: each["pattern"] for each in found["views"]}.items() <= {
        (label, "contiguous") for label in "abc"
    }
    assert found["machine_bytes_per_s"] > 0 and found["most_touched_bytes"] < 1.01 * 3 * 8 * 2**23
    if not is_busy(found):
        assert found["limit"] in ("bandwidth", "unknown")

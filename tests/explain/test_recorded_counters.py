# SPDX-License-Identifier: Apache-2.0
"""Verdicts from counters that were read on an H100."""
import re

import pytest

from harness import FIXTURES, Report, output_of

TWINS = FIXTURES / "h100-twins.tar.zst"  # of tests/gpu/twins.cpp
OTHERS = FIXTURES / "h100-other-twins.tar.zst"  # of benchmarks/other_gpu_twins.cpp
SHARED = FIXTURES / "h100-twins-sharing.tar.zst"  # "bandwidth" and "compute" in two processes
ELEMENTS = 1 << 25


def explained_in(run):
    return {each["label"]: each["explain"] for each in Report(run)["kernels"] if each["explain"]}


# The last figure is what mending the fault gained on that card.
CASES = {
    TWINS: [
        ("stride", "stride", 0.44),
        ("atomics", "atomics", 0.99),
        ("bandwidth", "bandwidth", 0),
        ("parallelism", "parallelism", 0.99),
        ("occupancy", "occupancy", 0.55),
        ("migration", "migration", 0.997),
        ("compute", "compute", 0.65),
        ("launch", "launch", 0.996),
    ],
    OTHERS: [
        ("species", "stride", 0.64),
        ("records", "stride", 0.89),
        ("histogram", "atomics", 0.98),
        ("stencil", "bandwidth", 0),
        ("dot", "bandwidth", 0),
        ("columns", "parallelism", 0.95),
        ("tight-bounds", "spills", 0.92),
        ("rates", "compute", 0.88),
        ("host-fill", "migration", 0.997),
    ],
}


@pytest.mark.parametrize("run", CASES, ids=lambda run: run.name)
def test_each_fault_gets_its_verdict_and_a_bound_on_its_gain(run):
    explained = explained_in(run)
    for label, limit, gain in CASES[run]:
        assert explained[label]["limit"] == limit, label
        assert gain <= explained[label]["most_gain"] <= 1, label


def test_bytes_operations_and_sectors_agree_with_arithmetic():
    gpu = {label: each["gpu"] for label, each in explained_in(TWINS).items()}
    for label, arrays, operations in ("bandwidth", 3, 1), ("compute", 2, 256), ("occupancy", 2, 1):
        assert gpu[label]["memory_bytes"] == pytest.approx(arrays * 8 * ELEMENTS, rel=0.01)
        assert gpu[label]["double_operations"] == pytest.approx(operations * ELEMENTS, rel=0.01)
    assert gpu["stride"]["sector_use"] == pytest.approx(8 / 32, rel=0.02)
    assert gpu["occupancy"]["occupancy"] == pytest.approx(10 / 64, rel=0.1)
    assert gpu["occupancy"]["occupancy_bound"] == "shared memory"


def test_a_kernel_whose_counters_were_not_read_gets_no_guess():
    found = explained_in(TWINS)["spills"]
    assert (found["limit"], found["gpu"]["memory_bytes"]) == ("unknown", None)


def test_another_processes_bytes_are_not_taken_for_a_kernels():
    explained = explained_in(SHARED)
    assert [explained[label]["limit"] for label in ("bandwidth", "compute")] == ["unknown"] * 2
    assert "another process on that card" in Report(SHARED).message("no-gpu-counters")


def test_the_view_sets_each_figure_against_the_cards_limit():
    text = " ".join(output_of("report", TWINS, "--explain", "--filter=bandwidth").split())
    assert re.search(r"Memory: 76\d MiB at 3\.0\d TB/s, which is 92% of 3\.35 TB/s", text)

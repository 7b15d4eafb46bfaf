# SPDX-License-Identifier: Apache-2.0
"""A run from AArch64 opens whole on any processor. The other stored runs are from x86-64.

It was recorded on the emulated machine of aarch64/, and packed there:

    quern run --trace --sample -- mpiexec -n 2 quern-sedov --edge 8 -i 10 -q
"""
from collections import Counter

import pytest

from harness import FIXTURES, Report, table

RUN = FIXTURES / "format-1-aarch64.tar.zst"
RANKS, STEPS, TICK_NS = 2, 10, 40


def test_a_run_from_aarch64_has_its_counts_samples_and_trace():
    report = Report(RUN)
    assert report["complete"] and report.warnings == {} and report["kokkos"]["version"] == "3.4.1"
    kernels = report.calls("kernels")
    assert kernels["stress and hourglass forces"] == kernels["deformation"] == RANKS * STEPS
    assert kernels["weigh nodes"] == RANKS and report.calls("regions")["step"] == RANKS * STEPS

    # Masses go once, and forces and gradients in each step.
    assert [link["messages"] for link in report["messages"]] == [1 + 2 * STEPS] * RANKS
    matched = RANKS * (1 + 2 * STEPS)
    assert report["matching"] == {"matched": matched, "unmatched": 0, "out_of_order": 0}

    traced = Counter(row["name"] for row in table("events", RUN) if row["kind"] == "for")
    assert traced["deformation"] == RANKS * STEPS
    assert any(frame["function"].startswith("sedov::") for frame in report["frames"])
    steps_ns = [1e9 * process["clock_step_s"] for process in report["processes"]]
    assert steps_ns == pytest.approx([TICK_NS] * RANKS, rel=1e-4)

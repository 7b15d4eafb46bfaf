# SPDX-License-Identifier: Apache-2.0
"""quern causal on an MPI job, whose ranks each need a core of their own."""
import pytest

import harness
from causal.experiments import experiment, gains, targets
from harness import BUILD
from timing import expect_near, timed


@pytest.mark.parametrize("family", ["openmpi", "mpich"])
@timed
def test_the_costliest_kernel_is_worth_nothing_beside_a_slower_rank(family):
    job = [*harness.on_mpi(family, 2), BUILD / f"tests/mpi/app_{family}", "unequal", 250]
    report = experiment(job, *targets("long", "middle"), "--tolerance=2", budget="10s")
    expect_near(gains(report), {"long": 0, "middle": 0.2}, abs=0.08)
    assert report["messages"] == [] and set(report.calls("kernels").values()) == {
        250 * len(report["executions"])
    }

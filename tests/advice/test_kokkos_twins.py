# SPDX-License-Identifier: Apache-2.0
"""Each rule on real Kokkos: it fires on a program with the fault, and not on its mended twin."""
import functools
import os

import pytest

from estimates import TWINS, backend_of
from harness import BUILD, SEDOV, WITH_MPI_VARIABLES, Report, on_ranks, quern
from timing import expect_order, timed

pytestmark = pytest.mark.skipif(
    not (BUILD / "tests/advice/twins").exists(), reason="a sanitizer would distort the times"
)
TIMED_RULES = (
    "launch-bound",
    "needless-initialisation",
    "rank-imbalance",
    "serial-time",
    "slowing-kernel",
)
backend = functools.cache(lambda: backend_of(BUILD))


def advice_for(*command):
    result = quern("run", "--force", "-o", "run", "--", *command)
    assert result.returncode == 0, result.stderr
    return Report("run")["advice"]


def expect_no_advice(advice):
    """A stall can look like time to gain, and like no other fault."""
    assert all(each["saves_s"] > 0 for each in advice), advice
    expect_order(sum(each["saves_s"] for each in advice), 0)


@pytest.mark.parametrize("twins", TWINS, ids=lambda twins: twins.name)
@timed
def test_a_rule_fires_on_the_fault_and_not_on_its_mended_twin(twins):
    if backend() not in twins.backends:
        pytest.skip(f"it needs {' or '.join(twins.backends)}")
    if "mpiexec" in twins.before_both:
        on_ranks(2)  # skips the test if there is no MPI
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("it needs two cores")
    faulty, mended = (
        [
            each
            for each in advice_for(*WITH_MPI_VARIABLES, *twins.command(BUILD, is_mended))
            if each["code"] == twins.code
        ]
        for is_mended in (False, True)
    )
    expect_no_advice(mended)
    # These rules fire when one measured time exceeds another.
    if twins.code in TIMED_RULES:
        if not expect_order(0.002, sum(each["saves_s"] for each in faulty)):
            return
    (found,) = faulty
    assert found["subject"] == (twins.subject or found["subject"])


@timed
def test_the_tuned_solver_gets_no_advice():
    threads = min(2, len(os.sched_getaffinity(0)))
    bound = ["env", f"OMP_NUM_THREADS={threads}", "OMP_PROC_BIND=spread", "OMP_PLACES=threads"]
    if "CMAKE_BUILD_TYPE:STRING=Rel" not in (BUILD / "CMakeCache.txt").read_text():
        pytest.skip("the solver is not optimised in this build")
    expect_no_advice(advice_for(*bound, SEDOV, "-s", 24, "-i", 300))

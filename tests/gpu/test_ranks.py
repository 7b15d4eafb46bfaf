# SPDX-License-Identifier: Apache-2.0
"""On a real GPU: the solver on ranks that share one card."""
from collections import Counter

import pytest

from harness import BUILD, QUERN, SEDOV, Report, on_ranks, succeed

pytestmark = pytest.mark.skipif(
    not (BUILD / "tests/gpu/gpu_app").exists(), reason="the build's Kokkos has no CUDA"
)
RANKS, STEPS = 8, 100


def test_eight_ranks_on_one_card_have_exact_counts_and_a_path_through_both():
    job = [*on_ranks(RANKS), QUERN, "run", "--trace", "-o", "run", "--"]
    result = succeed(*job, SEDOV, "--edge", 160, "-i", STEPS, env={"CUDA_VISIBLE_DEVICES": "0"})
    report = Report("run")
    assert report["complete"] and report.warnings == {"gpu-time-shared": 1}

    # In a cube of 2 by 2 by 2, a rank touches all 7 others and shares a face with 3.
    messages = RANKS * (7 * (STEPS + 1) + 3 * STEPS)
    calls = {call["call"]: call["calls"] for call in report["mpi"]}
    assert (calls["MPI_Isend"], calls["MPI_Irecv"]) == (messages, messages)
    assert calls["MPI_Waitall"] == RANKS * (2 * STEPS + 1)
    assert report["matching"] == {"matched": messages, "unmatched": 0, "out_of_order": 0}

    launches = Counter()
    for work in report["device_work"]:
        launches[work["owner"]] += work["calls"] * (work["kind"] == "device-kernel")
    for label in "stress and hourglass forces", "deformation", "accelerate and move nodes":
        assert report.calls("kernels")[label] == launches[label] == RANKS * STEPS

    assert len({gpu["uuid"] for gpu in report["gpus"]}) == 1
    assert f"shared by {RANKS} processes" in result.stderr
    path = report["critical_path"]
    assert len({step["rank"] for step in path if step["on_gpu"]}) > 1
    assert any(step["kind"] == "mpi" for step in path)

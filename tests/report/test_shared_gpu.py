# SPDX-License-Identifier: Apache-2.0
"""One card is one GPU, however many processes use it."""
import pytest

from harness import FAKE_FLAGS, FAKE_START, FIXTURES, Report, launch, needs_fake_cuda
from harness import output_of, record, script, shell_line

# quern-sedov --edge 100 -i 20, on two ranks of MPICH and one H200.
TWO_RANKS = FIXTURES / "format-1-shared-gpu.tar.zst"


def test_two_ranks_on_one_card_are_one_gpu_that_is_said_to_be_shared():
    report = Report(TWO_RANKS)
    first, second = report["gpus"]
    assert first["uuid"] == second["uuid"] and (first["sharers"], second["sharers"]) == (2, 2)
    assert report.warnings == {"gpu-time-shared": 1}
    assert report.calls("kernels")["deformation"] == 2 * 20

    starts = [process["started_unix_s"] for process in report["processes"]]
    ends = [process["started_unix_s"] + process["wall_s"] for process in report["processes"]]
    kernel = report.one("kernels", label="deformation")
    assert kernel["device_share"] == pytest.approx(
        kernel["device_charged_s"] / (max(ends) - min(starts)), rel=1e-4
    )
    screen = output_of("report", TWO_RANKS)
    assert "(NVIDIA H200, shared by 2 processes)" in screen
    assert "GPU idle during: start-up and exit" in screen  # as for each rank by itself


@needs_fake_cuda
@pytest.mark.parametrize("cards, are_two", [("aa", False), ("ab", True)])
def test_processes_that_follow_each_other_share_nothing(cards, are_two):
    program = shell_line(*script(FAKE_START + launch("work", 1, 1, 10) + "fake at 11000; finalize"))
    job = ";".join(f"FAKE_GPUS={card} {program}; sleep 0.1" for card in cards)
    report = record(["sh", "-c", job], *FAKE_FLAGS, stdout="done\ndone\n")
    assert [gpu["sharers"] for gpu in report["gpus"]] == [1, 1] and report.warnings == {}
    assert ("(2 GPUs)" in report.screen) == are_two

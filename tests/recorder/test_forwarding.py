# SPDX-License-Identifier: Apache-2.0
"""Labels reach another profiler as balanced ranges."""
import pytest

from harness import BUILD, FAKE_CUDA, HIP, record

SINKS = {
    "roctx": f"LD_LIBRARY_PATH={BUILD / 'tests'}",
    "nvtx": f"NVTX_INJECTION64_PATH={FAKE_CUDA}",
}


@pytest.mark.parametrize("sink", SINKS)
def test_regions_kernels_copies_and_marks_are_passed_on_with_no_fence(sink):
    if sink == "nvtx" and not FAKE_CUDA.exists():
        pytest.skip("the build found no CUDA headers")
    expected = [
        "push r",
        *["push k", "pop"] * 3,
        "push deep_copy Host x to HIP y",
        "pop",
        "mark m",
        "push lost",
        "pop",
        "pop",
        "0 fences",
        "done",
        "",
    ]
    report = record(
        f"init; push r; repeat 3 {{; for k 0 {HIP}; }}; copy Host x HIP y 8; mark m; "
        "begin for lost; pop; pop; print-fences; finalize",
        f"--forward={sink}",
        "-e",
        SINKS[sink],
        stdout="\n".join(expected),
    )
    assert report.calls("kernels")["k"] == 3


def test_a_missing_roctx_gives_a_warning_and_a_profile():
    report = record("init; for k; finalize", "--forward=roctx")
    assert "no ROCTx library was found" in report.screen and report.calls("kernels") == {"k": 1}

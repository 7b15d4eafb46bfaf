# SPDX-License-Identifier: Apache-2.0
"""Advice on stored runs of miniMD on an H200, against what each change really gained there."""
import pytest

from harness import FIXTURES, Report


@pytest.mark.parametrize(
    "run, gains_s",
    [
        ("h200-minimd", {"idle-fences": 0.748, "launch-bound": 0.570}),
        ("h200-minimd-unfenced", {"launch-bound": 0.105}),
    ],
)
def test_each_estimate_is_within_a_factor_of_two_and_no_other_is_made(run, gains_s):
    advice = [each for each in Report(FIXTURES / f"{run}.tar.zst")["advice"] if each["saves_s"] > 0]
    assert [each["code"] for each in advice] == list(gains_s)
    assert all(0.5 < each["saves_s"] / gains_s[each["code"]] < 2 for each in advice)

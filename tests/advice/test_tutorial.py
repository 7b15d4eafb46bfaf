# SPDX-License-Identifier: Apache-2.0
"""Follows docs/tutorial.md: runs its commands, and makes its edits."""
import os
import re
from pathlib import Path

import pytest

from diff.reports import Diff
from harness import QUERN, SANITIZE, SOURCE, Report, execute
from timing import expect_order, timed


def run(commands):
    variables = {"PATH": f"{QUERN.parent}:{os.environ['PATH']}", "OMP_NUM_THREADS": "1"}
    result = execute("bash", "-ec", commands + "pwd", env=variables)
    assert result.returncode == 0, result.stdout + result.stderr
    os.chdir(result.stdout.splitlines()[-1])
    return result.stdout


def edit(diff):
    old, new = (
        "".join(line[1:] for line in diff.splitlines(True) if line[0] != other) for other in "+-"
    )
    (file,) = [each for each in Path().glob("*.cpp") for _ in range(each.read_text().count(old))]
    file.write_text(file.read_text().replace(old, new))
    return ""


@pytest.mark.skipif(bool(SANITIZE), reason="the tutorial's program has no sanitizer")
@timed
def test_the_advice_leads_from_the_slow_program_to_a_fast_one_with_the_same_answer():
    for folder in ("docs", "cmake"):
        Path(folder).symlink_to(SOURCE / folder)
    text = (SOURCE / "docs/tutorial.md").read_text()
    blocks = re.findall(r"^```(sh|diff)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    output = "".join({"sh": run, "diff": edit}[kind](block) for kind, block in blocks)

    answers = re.findall("heat along the middle: (.*)", output)
    assert len(answers) == 7 and len(set(answers)) == 1
    for run_name, code in (("slow", "launch-bound"), ("better", "allocation-in-loop")):
        advice = Report(run_name)["advice"]
        assert code in [each["code"] for each in advice]
        own = max(each["saves_s"] for each in advice if each["code"] == code)
        expect_order(advice[0]["saves_s"], own)
    assert "allocation-in-loop" not in [each["code"] for each in Report("fast")["advice"]]
    changes = Diff("slow", "fast").changes
    expect_order(changes["step"]["ratio"], 0.5)
    assert changes["diffuse"]["basis"] == "total"
    assert Path("fast.html").exists()

    answers = re.findall("heat of the middle patch: (.*)", output)
    assert len(answers) == 2 and len(set(answers)) == 1
    strided, contiguous = (
        Report(name).one("kernels", label="absorb") for name in ("strided", "contiguous")
    )
    expect_order(contiguous["min_s"], strided["min_s"])
    found = strided["explain"]
    if expect_order(0.4, found["views"][0]["share"]) and expect_order(0.1, strided["total_s"]):
        assert (found["limit"], found["views"][0]["label"]) == ("stride", "view factors")

# SPDX-License-Identifier: Apache-2.0
"""Runs quern causal, and reads its predictions."""
from harness import Report, quern, script


def experiment(program, *flags, budget="3s", status=0):
    words = script(program) if isinstance(program, str) else program
    result = quern("causal", "-o", "run", "--speedups=50", "--budget", budget, *flags, "--", *words)
    assert result.returncode == status and set(result.stdout.split()) <= {"done"}, result.stderr
    report = Report("run")
    report.screen = " ".join(result.stderr.split())
    return report


def gains(report, key="gain"):
    """A stall can leave too few experiments for a figure, which then counts as a time far off."""
    return {
        each["name"]: (each["speedups"][0][key] or {"value": -1})["value"]
        for each in report["predictions"]
    }


def targets(*names):
    return [f"--target={name}" for name in names]

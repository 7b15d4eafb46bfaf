# SPDX-License-Identifier: Apache-2.0
"""Saved reports with planted times, so that each verdict has a known answer."""
import json
import random
from pathlib import Path

from harness import quern

TWENTY = {f"kernel {number}": 1e-4 * (1 + number) for number in range(20)}


def report_of(seconds, seed, executions=7, noise=0.01, calls=100):
    """Each execution has a pace of its own, and each kernel in it a little noise."""
    luck = random.Random(seed)
    paces = [1 + luck.uniform(0, noise) for _ in range(executions)]
    kernels = []
    for label, time in seconds.items():
        fastest = [time * pace * (1 + luck.uniform(0, noise)) for pace in paces]
        parts = [
            {"calls": calls, "total_s": 1.02 * calls * each, "min_s": each, "median_s": 1.01 * each}
            for each in fastest
        ]
        kernels.append(
            {"label": label, "name": label, "calls": calls * executions, "executions": parts}
        )
    walls = [0.01 + 1.02 * calls * pace * sum(seconds.values()) for pace in paces]
    endings = [{"wall_s": wall, "exit_status": 0} for wall in walls]
    return {"schema": 1, "complete": True, "executions": endings, "kernels": kernels}


def save(base, new):
    for name, document in (("base.json", base), ("new.json", new)):
        Path(name).write_text(json.dumps(document, indent=1))


def add_result(document, number, folder="history", **more):
    """As the result of commit "cNUMBER"."""
    Path(folder).mkdir(exist_ok=True, parents=True)
    Path(folder, f"{number}.json").write_text(
        json.dumps(document | {"commit": f"c{number}"} | more)
    )


def diff(*arguments, status=0):
    result = quern("diff", *arguments)
    assert (result.returncode, result.stderr) == (status, ""), result.stdout
    return result.stdout


class Diff(dict):
    """What `quern diff --json` printed."""

    def __init__(self, *arguments, status=0):
        super().__init__(json.loads(diff("--json", *arguments, status=status)))
        self.changes = {change["name"]: change for change in self["changes"]}

    def with_verdict(self, verdict):
        return [name for name, change in self.changes.items() if change["verdict"] == verdict]


def gate(base, new, *flags, status):
    save(base, new)
    return Diff("base.json", "new.json", "--fail-over=5", *flags, status=status)

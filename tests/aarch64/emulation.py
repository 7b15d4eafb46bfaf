# SPDX-License-Identifier: Apache-2.0
"""A plugin for pytest that leaves out what cannot mean anything under emulation, and says why."""
import os
import re
from collections import Counter

import pytest

TOO_SLOW = "it compares times with those that it planted, and emulation adds its own"

# For each reason, a pattern of the tests' names.
LEFT_OUT = {
    TOO_SLOW: "kernels_of_known_length",
    "the emulated machine has no driver for a network between namespaces": "two_hosts",
}
if os.environ.get("QEMU_PAGESIZE") == "65536":
    LEFT_OUT[
        "with pages larger than the host's, QEMU cannot map a file that grows"
    ] = "many_threads|every_kind_of_event|a_window_of"

reasons = Counter()


def reason_to_leave_out(item):
    if item.function.__code__.co_name == "with_tries":  # it is marked @timed
        return TOO_SLOW
    return next((why for why, names in LEFT_OUT.items() if re.search(names, item.name)), None)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    left_out = [item for item in items if reason_to_leave_out(item)]
    reasons.update(map(reason_to_leave_out, left_out))
    config.hook.pytest_deselected(items=left_out)
    items[:] = [item for item in items if item not in left_out]
    if hasattr(config, "workeroutput"):
        config.workeroutput["reasons"] = dict(reasons)


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node):
    """With several workers, each leaves out the same tests."""
    for reason, count in getattr(node, "workeroutput", {}).get("reasons", {}).items():
        reasons[reason] = count


def pytest_terminal_summary(terminalreporter):
    for reason, count in reasons.items():
        terminalreporter.write_line(f"DESELECTED [{count}] {reason}")

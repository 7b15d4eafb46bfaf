# SPDX-License-Identifier: Apache-2.0
"""Looks at processes that a test has started, through /proc."""
import time
from pathlib import Path

import pytest


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        if time.monotonic() > deadline:
            pytest.fail("waited in vain for 30 s")
        time.sleep(0.005)


def status_fields(pid):
    """Those after the name, or none if the process is gone."""
    try:
        return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].decode().split()
    except (FileNotFoundError, ProcessLookupError):
        return []


def state_of(pid):
    """A letter, as ps shows it."""
    return (status_fields(pid) or ["X"])[0]


def has_ended(pid):
    return state_of(pid) in "XZ"


def children_of(parent):
    pids = [int(folder.name) for folder in Path("/proc").glob("[0-9]*")]
    return [pid for pid in pids if status_fields(pid)[1:2] == [str(parent)]]

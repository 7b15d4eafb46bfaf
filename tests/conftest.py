# SPDX-License-Identifier: Apache-2.0
"""What every suite gets: an empty folder, and fixtures for the two storage modes."""
import os
import re

import pytest

pytest.register_assert_rewrite(
    "harness", "timing", "causal.experiments", "diff.reports", "mpi.jobs"
)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    """If TEST_MAY_SKIP is set, a skip fails unless its reason matches that pattern."""
    report, allowed = (yield).get_result(), os.environ.get("TEST_MAY_SKIP")
    if report.skipped and allowed is not None and not re.search(allowed, report.longrepr[2]):
        report.outcome, report.longrepr = "failed", f"It may not be skipped. {report.longrepr[2]}"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    for name in ("work", "tmp"):
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))


@pytest.fixture(params=["mapped", "snapshot"])
def storage(request):
    return request.param


@pytest.fixture
def record(storage):
    """harness.record, once in each storage mode."""
    import harness

    def record_in_mode(steps, *flags, **expected):
        report = harness.record(steps, "--storage", storage, "--snapshot-ms=5", *flags, **expected)
        assert {process["storage"] for process in report["processes"]} == {storage}
        return report

    return record_in_mode

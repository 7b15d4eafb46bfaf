# SPDX-License-Identifier: Apache-2.0
"""Only a comparison of times earns a test another try: see ../timing.py."""
import subprocess
from pathlib import Path

import pytest

import harness
import timing
from timing import expect_near, expect_order, timed

pytestmark = pytest.mark.filterwarnings("ignore:try . of")


@pytest.fixture
def tries(monkeypatch):
    monkeypatch.setattr(timing, "PAUSE_S", 0)
    return []


def test_a_late_time_gets_another_try_in_an_empty_folder(tries):
    @timed
    def late_once():
        tries.append(list(Path().iterdir()))
        Path("run").mkdir()
        expect_near({"k": 0.5 if len(tries) == 1 else 0.11}, {"k": 0.1}, rel=0.2)

    late_once()
    assert tries == [[], []]


def test_a_time_that_is_always_wrong_fails_after_four_tries(tries):
    @timed
    def always_late():
        tries.append(expect_order(0.1, 0.5, 0.2))

    with pytest.raises(pytest.fail.Exception, match="try 4 of 4: not so: 0.1 <= 0.5 <= 0.2"):
        always_late()
    assert tries == [False] * 4


def miscount():
    assert harness.record("init; for k; finalize").calls("kernels") == {"k": 2}


HARMS = {
    "crash": (lambda: harness.record("init; raise 11"), pytest.fail.Exception),
    "hang": (lambda: harness.execute("sleep", 9, timeout=0.01), subprocess.TimeoutExpired),
    "exit status": (lambda: harness.succeed("false"), AssertionError),
    "count": (miscount, AssertionError),
    "missing entry": (lambda: expect_near({"a": 1.0}, {"a": 1.0, "b": 1.0}), AssertionError),
    "extra entry": (lambda: expect_near([1.0, 1.0], [1.0]), AssertionError),
    "missing time": (lambda: expect_near(None, 1.0), AssertionError),
    "not a number": (lambda: expect_order(0, float("nan")), AssertionError),
    "verdict": (lambda: expect_near(False, True), AssertionError),
}


@pytest.mark.parametrize("harm", HARMS)
def test_any_other_failure_ends_the_first_try_even_after_a_late_time(tries, harm):
    cause_harm, error = HARMS[harm]

    @timed
    def late_and_harmed():
        tries.append(expect_near(0.5, 0.1))
        cause_harm()

    with pytest.raises(error) as failure:
        late_and_harmed()
    assert tries == [False] and "try 1" not in str(failure.value)


def test_outside_a_timed_test_a_comparison_fails_at_once():
    with pytest.raises(AssertionError, match="0.5 is not near 0.1"):
        expect_near(0.5, 0.1)

# SPDX-License-Identifier: Apache-2.0
"""Comparisons of measured times, which are the only failures that earn a test another try.

A busy machine can stall a program and spoil a planted delay. In a `timed` test, a comparison that
misses is noted and the test goes on, so that its assertions are checked in every try. Whatever the
test raises is never caught here: a crash, a timeout or a failed assertion ends it at once.

Each comparison returns whether it held, for checks that only make sense if it did.
"""
import functools
import math
import os
import tempfile
import time
import warnings

import pytest

TRIES = 4
PAUSE_S = 2

_misses = None  # those of the current try, within a timed test


def timed(test):
    """Runs a test again, in a new folder, while nothing fails in it but comparisons of times."""

    @functools.wraps(test)
    def with_tries(*arguments, **named):
        global _misses
        __tracebackhide__ = True
        for number in range(1, TRIES + 1):
            misses = _misses = []
            try:
                test(*arguments, **named)
            finally:
                _misses = None
            if not misses:
                return
            message = f"try {number} of {TRIES}: " + "; ".join(misses)
            if number == TRIES:
                pytest.fail(message)
            warnings.warn(message)
            time.sleep(PAUSE_S)
            os.chdir(tempfile.mkdtemp(prefix="try-", dir=".."))

    return with_tries


def expect_near(measured, expected, *, rel=0, abs=0):
    """For times, or their ratios, alone or in lists or dictionaries of the same shape."""
    __tracebackhide__ = True
    if isinstance(expected, dict):
        assert measured.keys() == expected.keys()
        pairs = [(measured[key], expected[key]) for key in expected]
    elif isinstance(expected, (list, tuple)):
        assert len(measured) == len(expected)
        pairs = list(zip(measured, expected))
    else:
        pairs = [(measured, expected)]
    _require_numbers(value for pair in pairs for value in pair)
    holds = all(found == pytest.approx(wanted, rel=rel, abs=abs) for found, wanted in pairs)
    return _note(holds, f"{measured} is not near {expected} (rel={rel}, abs={abs})")


def expect_order(*times):
    """For times, or their ratios, of which none may be greater than the next."""
    __tracebackhide__ = True
    _require_numbers(times)
    return _note(list(times) == sorted(times), f"not so: {' <= '.join(map(str, times))}")


def _require_numbers(values):
    """A figure that is missing, or a verdict in place of one, is no matter of timing."""
    for value in values:
        assert type(value) in (int, float) and math.isfinite(value), f"{value!r} is no time"


def _note(holds, message):
    __tracebackhide__ = True
    if not holds:
        assert _misses is not None, message
        _misses.append(message)
    return holds

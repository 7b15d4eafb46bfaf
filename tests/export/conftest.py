# SPDX-License-Identifier: Apache-2.0
"""The fixture that the tests of exports share."""
from pathlib import Path

import pytest

from harness import quern

pytest.register_assert_rewrite("export.readers")


@pytest.fixture
def export():
    """Exports a run to its default name, and returns that."""

    def export_as(format, *flags, run="run"):
        before = set(Path().iterdir())
        result = quern("export", run, "--format", format, *flags)
        assert (result.returncode, result.stdout) == (0, ""), result.stderr
        (written,) = set(Path().iterdir()) - before
        assert f"Wrote {written}" in result.stderr
        return written

    return export_as

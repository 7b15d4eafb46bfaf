# SPDX-License-Identifier: Apache-2.0
"""The runs of quern, a profiler for Kokkos programs, as pandas frames.

    run = quern.open("my-run")
    run.kernels.nlargest(5, "total_s")
    run.query("SELECT * FROM events WHERE name = :kernel", kernel="force")

Every figure comes from the quern command, which must be installed too.
"""
from quern.command import QuernError, QuernWarning
from quern.run import Run, open, query

__all__ = ["QuernError", "QuernWarning", "Run", "open", "query"]

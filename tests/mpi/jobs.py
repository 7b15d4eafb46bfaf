# SPDX-License-Identifier: Apache-2.0
"""Runs jobs under either MPI, in either order of launchers."""
import pytest

from harness import BUILD, QUERN, Report, execute, on_mpi

PROGRAMS = BUILD / "tests/mpi"
each_mpi = pytest.mark.parametrize("family", ["openmpi", "mpich"])
each_form = pytest.mark.parametrize("form", ["outside", "inside"])


def command_for(launcher, program, flags=(), form="outside"):
    """With quern outside the job's launcher, or inside it on each rank."""
    environment, mpiexec = launcher[:-3], launcher[-3:]
    quern = [QUERN, "run", "-o", "run", *flags, "--"]
    return environment + (quern + mpiexec if form == "outside" else mpiexec + quern) + program


def record(family, ranks, *arguments, flags=(), form="outside", program="app"):
    words = [PROGRAMS / f"{program}_{family}", *arguments]
    result = execute(*command_for(on_mpi(family, ranks), words, flags, form))
    assert result.returncode == 0, result.stderr
    assert result.stderr.count("Saved in run.") == 1
    report = Report("run")
    report.stdout, report.screen = result.stdout, result.stderr
    return report


def matrix_of(report):
    return {(m["from"], m["to"]): (m["messages"], m["bytes"]) for m in report["messages"]}

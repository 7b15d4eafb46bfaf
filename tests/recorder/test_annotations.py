# SPDX-License-Identifier: Apache-2.0
"""<quern/annotate.h>, and what the library shows of itself to a program."""
import os

import pytest

from harness import BUILD, SANITIZE, Report, execute, library, quern

ANNOTATED = BUILD / "tests/annotated"


@pytest.mark.parametrize("launcher", [True, False])
def test_a_c_program_needs_no_kokkos_and_no_link(launcher):
    result = (
        quern("run", "--", ANNOTATED)
        if launcher
        else execute(ANNOTATED, env={"KOKKOS_TOOLS_LIBS": library()})
    )
    assert (result.returncode, result.stdout) == (0, "done\n")
    report = Report()
    assert report["complete"] and report.paths() == {"step": 4, "step/checkpoint": 4}
    assert report["counters"] == [
        {
            "label": "residual",
            "count": 4,
            "last": 0.25,
            "min": 0.25,
            "mean": pytest.approx(25 / 48),
            "max": 1,
        }
    ]
    assert report.warnings == {"counter-not-finite": 1, "no-events": 1}
    assert "ended before Kokkos::initialize" in report.message("no-events")


@pytest.mark.skipif(bool(SANITIZE), reason="a sanitizer cannot be linked statically")
def test_a_static_program_is_recorded_with_no_thread_of_the_recorders(storage):
    result = quern("run", "--sample", "--storage", storage, "--", f"{ANNOTATED}_static")
    assert (result.returncode, result.stdout) == (0, "done\n")
    assert Report().calls("regions") == {"step": 4}
    assert "linked statically" in Report().message("threads-not-sampled")


@pytest.mark.parametrize("variables", [{}, {"KOKKOS_TOOLS_LIBS": "/missing/libquern.so"}])
def test_with_no_recorder_annotations_do_nothing(variables):
    result = execute(ANNOTATED, env=variables)
    assert (result.returncode, result.stdout, result.stderr, os.listdir()) == (0, "done\n", "", [])


@pytest.mark.skipif(bool(SANITIZE), reason="the sanitizer adds its own")
def test_the_recorder_exports_only_its_interface_and_needs_only_libc():
    symbols = execute("nm", "-D", "--defined-only", "-j", library()).stdout.split()
    interfaces = "kokkosp_", "quern_", "_coz_"
    assert [name for name in symbols if not name.startswith(interfaces)] == [
        "__asan_default_options",
        "__gmon_start__",
    ]
    needed = [
        line for line in execute("objdump", "-p", library()).stdout.splitlines() if "NEEDED" in line
    ]
    assert all(
        line.split()[1].startswith(("libc.", "libdl.", "libpthread.", "ld-")) for line in needed
    )

# SPDX-License-Identifier: Apache-2.0
"""quern_profile_tests(), in projects that compile nothing."""
import subprocess
import time
from pathlib import Path

import pytest

from harness import QUERN, SOURCE, environment, execute, library, script, succeed


def configure(tests, below="", generator="Ninja"):
    """PROGRAM is a command that runs one kernel. The time of an empty one would be only noise."""
    command = script("init; for work 20000; finalize")
    program = " ".join(f'"{Path(word).resolve()}"' for word in command)
    Path("source/below").mkdir(parents=True)
    Path("source/below/CMakeLists.txt").write_text(below)
    Path("source/CMakeLists.txt").write_text(
        f"""cmake_minimum_required(VERSION 3.23)
        project(tested NONE)
        enable_testing()
        add_executable(quern::quern IMPORTED GLOBAL)
        add_library(quern::recorder MODULE IMPORTED GLOBAL)
        set_property(TARGET quern::quern PROPERTY IMPORTED_LOCATION "{QUERN}")
        set_property(TARGET quern::recorder PROPERTY IMPORTED_LOCATION "{library()}")
        include("{SOURCE}/cmake/package/QuernTests.cmake")
        set(PROGRAM {program})
        quern_profile_tests()
        {tests}
        add_subdirectory(below)"""
    )
    return execute("cmake", "-G", generator, "-Ssource", "-Bbuild", "-DQUERN_PROFILE_TESTS=ON")


def ctest(folder="build"):
    return execute("ctest", "--test-dir", Path.cwd() / folder, "-C", "Debug", "--verbose")


def runs():
    return sorted(profile.parent.name for profile in Path("build/quern-runs").glob("*/*.qprof"))


@pytest.mark.parametrize("generator", ["Ninja", "Ninja Multi-Config"])
@pytest.mark.parametrize(
    "start, expected",
    [("build", ["deep", "top"]), ("link", ["deep", "top"]), ("build/below", ["deep"])],
)
def test_tests_are_recorded_wherever_ctest_starts(generator, start, expected):
    below = "quern_profile_tests()\nadd_test(deep ${PROGRAM})"
    configure("quern_profile_tests()\nadd_test(NAME top COMMAND ${PROGRAM})", below, generator)
    Path("link").symlink_to("build")
    assert (ctest(start).returncode, runs()) == (0, expected)


def test_a_missing_program_is_not_the_failure_that_a_test_expects():
    configure("add_test(gone no-such-program)\nset_tests_properties(gone PROPERTIES WILL_FAIL ON)")
    assert "gone (Not Run)" in ctest().stdout


def test_a_test_keeps_its_own_path_and_its_own_tool():
    configure(
        """add_test(path true)
        add_test(recorded ${PROGRAM})
        set_tests_properties(path recorded PROPERTIES ENVIRONMENT PATH=/nowhere)
        add_test(tool printenv KOKKOS_TOOLS_LIBS)
        set_tests_properties(tool PROPERTIES ENVIRONMENT KOKKOS_TOOLS_LIBS=theirs.so)"""
    )
    result = ctest()
    assert (result.returncode, runs()) == (0, ["recorded"]) and "3: theirs.so\n" in result.stdout


def test_two_ctests_may_run_one_test_at_once():
    Path("wait.sh").write_text(
        '"$@"; if mkdir first; then until [ -e go ]; do sleep 0.05; done; fi'
    )
    configure(f"add_test(twice sh {Path.cwd()}/wait.sh ${{PROGRAM}})")
    with subprocess.Popen(["ctest", "--test-dir", "build"], env=environment()) as first:
        while not Path("build/first").exists() and first.poll() is None:
            time.sleep(0.01)
        second = ctest()
        Path("build/go").touch()
    assert (first.returncode, second.returncode) == (0, 0)
    assert [name.partition("-")[0] for name in runs()] == ["twice", "twice"]


def test_two_regression_tests_cannot_share_a_name():
    result = configure("quern_add_regression_test(NAME a COMMAND true)\n" * 2)
    assert "has the NAME of another" in " ".join(result.stderr.split())


def test_a_regression_test_is_skipped_until_its_history_can_judge_it():
    call = "quern_add_regression_test(NAME {} COMMAND ${{PROGRAM}} HISTORY past REPEAT 1 {})\n"
    configure(call.format("a", "FAIL_OVER 1000000") + call.format("b", "FAIL_IF_INCONCLUSIVE"))
    succeed("cmake", "--build", "build", "--target", "quern_baselines")
    output = ctest().stdout
    assert "1 - a (Skipped)" in output and "2 - b (Failed)" in output
    for _ in range(3):
        succeed("cmake", "--build", "build", "--target", "quern_baselines")
    assert len(list(Path("source/past").iterdir())) == 8
    output = " ".join(ctest().stdout.split())
    assert "against 8 results in" in output and "It takes 8 results" not in output
    # On a busy machine, even a long enough history may have no verdict.
    assert "(Skipped)" not in output or "too noisy to judge" in output

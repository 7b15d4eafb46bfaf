# SPDX-License-Identifier: Apache-2.0
"""The project in consumer/, with an installed quern and with quern as its subdirectory.

TEST_INSTALLATION names an installation to use in place of this build's, and Kokkos_ROOT a Kokkos.
"""
import json
import os
import re
import shutil
from pathlib import Path

import pytest

from harness import BUILD, SANITIZE, SOURCE, Report, execute, library, succeed
from timing import expect_order, timed

pytestmark = pytest.mark.skipif(bool(SANITIZE), reason="the consumer has no sanitizer")
PACKAGE = SOURCE / "cmake/package"
ONE_THREAD = {"OMP_NUM_THREADS": "1"}  # on a busy machine, two would wait for each other
HUGE_PAGES = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}  # which speed the compiler up


class Project:
    def __init__(self, folder, *settings):
        self.source = Path(
            shutil.copytree(Path(__file__).parent / "consumer", folder / "a project")
        )
        self.build = self.source / "build/instrumented"
        self.runs = self.build / "quern-runs"
        shutil.copy(PACKAGE / "instrumented-preset.json", self.source / "CMakePresets.json")
        succeed("git", "init", cwd=self.source)
        self.commit()
        # Debian's Kokkos needs the module. No optimisation, since that builds fastest.
        self.settings = [
            *settings,
            f"-DCMAKE_MODULE_PATH={SOURCE}/cmake",
            "-DCMAKE_BUILD_TYPE=None",
        ]
        self.configure()
        self.make()

    def commit(self):
        who = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
        succeed("git", *who, "commit", "--allow-empty", "-m", "Work", cwd=self.source)

    def configure(self, *settings):
        words = ["--preset=instrumented", "-GNinja", *self.settings, *settings]
        return succeed("cmake", *words, cwd=self.source)

    def make(self, target="all"):
        words = ["cmake", "--build", self.build, "--target", target]
        return succeed(*words, env=ONE_THREAD | HUGE_PAGES, timeout=800).stdout

    def ctest(self, *flags, env=None):
        variables = ONE_THREAD | (env or {})
        return execute("ctest", "--preset=instrumented", *flags, cwd=self.source, env=variables)

    def run_plain_tests(self):
        """Gives the names of the runs that they leave."""
        shutil.rmtree(self.runs, ignore_errors=True)
        result = self.ctest("-LE", "quern-regression", "-j2")
        assert "0 tests failed out of 8" in result.stdout, result.stdout
        return sorted(run.name for run in self.runs.glob("*") if any(run.glob("*.qprof")))


@pytest.fixture(scope="module", params=["installed", "subdirectory"])
def project(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "subdirectory":
        launcher = f"-DCMAKE_CXX_COMPILER_LAUNCHER={SOURCE}/tests/package/reuse_objects.sh;{BUILD}"
        unity = re.search(r"QUERN_UNITY_BUILD:.*", (BUILD / "CMakeCache.txt").read_text())[0]
        return Project(folder, f"-DQUERN_CHECKOUT={SOURCE}", f"-D{unity}", launcher)
    prefix = os.environ.get("TEST_INSTALLATION")
    if prefix is None:
        succeed("cmake", "--install", BUILD, "--prefix", folder / "first")
        prefix = (folder / "first").rename(folder / "moved here")
    return Project(folder, f"-DCMAKE_PREFIX_PATH={prefix}")


def test_each_test_of_the_folder_gets_a_run_of_its_own(project):
    names = project.run_plain_tests()
    assert names[:4] == ["Solver.Dies", "Solver.HasNoPauseSet", "Solver.Starts", "catch2"]
    assert [name[:-8] for name in names[4:]] == ["odd_name_1-"] * 2
    assert project.ctest("-R", "Solver.Starts").returncode == 0  # which replaces its run
    paths = Report(project.runs / "Solver.Starts").paths()
    assert paths == {"Solver.Starts": 1, "Solver.Starts/first": 1}


def test_with_the_option_off_nothing_is_built_again_or_wrapped(project):
    project.configure("-DQUERN_PROFILE_TESTS=OFF")
    assert "Building" not in project.make()
    assert "record-test" not in project.ctest("--show-only=json-v1").stdout
    assert project.run_plain_tests() == []
    project.configure()


@pytest.mark.parametrize(
    "program, paths",
    [
        ("with_gtest", ["Solver.Starts/first", "Solver.HasNoPauseSet/second"]),
        ("with_catch2", ["it starts/first", "no pause is set/second"]),
    ],
)
def test_a_main_makes_each_test_case_a_region_and_ends_with_the_summary(project, program, paths):
    result = succeed(project.build / "tests" / program, "--kokkos-disable-warnings")
    assert "second" in result.stderr and "quern report" in result.stderr
    assert "quern" not in result.stdout
    assert [Report().paths()[path] for path in paths] == [1, 1]
    assert execute(project.build / "tests" / program, env={"PAUSE_US": "1"}).returncode in (1, 42)


def test_a_session_gives_way_to_the_tool_that_the_user_chose(project):
    variables = {"KOKKOS_TOOLS_LIBS": library(), "QUERN_OUTPUT": "chosen"}
    result = succeed(project.build / "solver", env=variables)
    assert "step" not in result.stderr and not list(Path().glob("quern-*"))


def test_a_session_ends_with_the_summary_at_an_exit_too(project):
    result = succeed(project.build / "solver", "exit", env={"KOKKOS_TOOLS_LIBS": ""})
    assert result.stderr.count("quern report") == 1 and Report().paths()["step"] == 50


def test_a_session_claims_no_run_that_it_could_not_make(project):
    Path("file").touch()
    assert "saved" not in succeed(project.build / "solver", env={"QUERN_OUTPUT": "file"}).stderr


def test_a_benchmark_knows_the_version_and_the_latest_commit_of_its_project(project):
    project.commit()
    project.make()
    flags = ["--benchmark_min_time=0.001", "--benchmark_format=json", "--quern_copy_bandwidth=0"]
    results = json.loads(succeed(project.build / "kernels", *flags).stdout)
    assert [case["name"] for case in results["benchmarks"]] == ["pause_once/manual_time", "plain"]
    commit = succeed("git", "rev-parse", "HEAD", cwd=project.source).stdout[:12]
    stamp = [results["context"][key] for key in ("project", "project_version", "project_commit")]
    assert stamp == ["consumer", "2.5.1", commit]


def was_unsteady(project):
    """A wrong verdict earns another try only if the repetitions' times did not agree."""
    holds = []
    for path in project.source.rglob("*_speed.json"):
        results = json.loads(path.read_text())
        if "benchmarks" in results:
            cases = [case for case in results["benchmarks"] if case["run_type"] == "iteration"]
            times = [case["real_time"] for case in cases]
        else:
            times = [part["total_s"] for part in results["kernels"][0]["executions"]]
        holds.append(expect_order(max(times), 1.5 * min(times)))
    assert len(holds) == 4
    return not all(holds)


@timed
def test_a_regression_test_needs_a_baseline_then_passes_then_names_the_kernel(project):
    gate = ["-L", "quern-regression"]
    shutil.rmtree(project.source / "baselines", ignore_errors=True)
    assert project.ctest(*gate).stdout.count("Build the target quern_baselines") == 2
    project.make("quern_baselines")
    baselines = sorted(path.name for path in (project.source / "baselines").iterdir())
    assert baselines == ["kernel_speed.json", "solver_speed.json"]
    result = project.ctest(*gate)
    assert "quern: error" not in result.stdout, result.stdout
    assert "0 tests failed out of 2" in result.stdout or was_unsteady(project), result.stdout
    output = project.ctest(*gate, env={"PAUSE_US": "1000"}).stdout
    assert "quern: error" not in output, output
    verdict = ["2 tests failed out of 2", '"step"', '"pause_once"']
    assert all(part in output for part in verdict) or was_unsteady(project), output


def test_a_command_that_fails_leaves_its_baseline_alone(project):
    baseline = project.source / "baselines/solver_speed.json"
    baseline.parent.mkdir(exist_ok=True)
    baseline.write_text("kept")
    target = ["--target", "quern_baseline_solver_speed"]
    result = execute("cmake", "--build", project.build, *target, env={"PAUSE_US": "bad"})
    assert result.returncode != 0 and "is not used or changed" in result.stderr
    assert baseline.read_text() == "kept"


def test_without_the_libraries_of_the_command_tests_are_still_recorded(project):
    """It comes last, since it changes the project."""
    if not (project.build / "quern").exists():
        pytest.skip("an installation has its command")
    configured = project.configure("-DCMAKE_DISABLE_FIND_PACKAGE_fmt=ON")
    assert "building the recorder without the command" in configured.stdout
    project.make("solver")
    assert len(project.run_plain_tests()) == 6
    assert Report(project.runs / "catch2").paths()["it starts/first"] == 1
    result = succeed(project.build / "solver", env={"PATH": "/nowhere"})
    assert f"the run is saved in {Path.cwd()}/quern-" in result.stderr
    assert "the quern command is not built" in project.ctest("-R", "solver_speed").stdout


@pytest.mark.parametrize(
    "arguments, complaint",
    [
        ("speed app", 'does not know "speed;app"'),
        ("NAME a/b COMMAND app", "needs a NAME of letters"),
        ("NAME speed", "needs either COMMAND or BENCHMARK"),
        ("NAME speed COMMAND app REPEAT 2", "needs a REPEAT of 3 or more"),
        ("NAME speed COMMAND app FAIL_OVER 5%", "needs a number of percent"),
        ('NAME speed COMMAND app ""', "cannot pass on an empty argument"),
        ("NAME speed COMMAND app BASELINE", "needs a value after BASELINE"),
    ],
)
def test_a_bad_call_says_how_to_mend_it(arguments, complaint):
    call = f'include("{PACKAGE}/QuernTests.cmake")\nquern_add_regression_test({arguments})'
    Path("call.cmake").write_text(call)
    result = execute("cmake", "-P", "call.cmake")
    assert result.returncode != 0 and complaint in " ".join(result.stderr.split())

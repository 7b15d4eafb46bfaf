# SPDX-License-Identifier: Apache-2.0
"""quern doctor, on programs and machines with one fault each."""
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import BUILD, FAKE_CUDA, KOKKOS_APP, QUERN, SANITIZE, execute, needs_fake_cuda, quern

# What tells Kokkos' core from any other file, with and without libdl.
CORE = 'const char* volatile texts[] = {"--kokkos-help", %s}; int main() {}'
WITH_LIBDL = CORE % '"kokkosp_init_library"'


def doctor(*arguments, program=QUERN, **variables):
    result = execute(program, "doctor", "--json", *arguments, env=variables)
    findings = json.loads(result.stdout)["findings"]
    problems = {each["code"]: each for each in findings if each["level"] == "problem"}
    assert result.returncode == bool(problems), result.stderr
    assert all(each["fix"] for each in problems.values())
    return problems, {each["code"]: each for each in findings}


def compiled(source, *flags, name="app"):
    subprocess.run(
        ["cc", "-x", "c", "-", "-o", name, "-Wl,--no-as-needed", *flags],
        input=source,
        text=True,
        check=True,
    )
    return f"./{name}"


def library(name):
    return compiled("int nothing;", "-shared", f"-Wl,-soname,{name}", name=name)


def linked_with(*names):
    for name in names:
        library(name)
    return compiled(WITH_LIBDL, "-L.", *(f"-l:{name}" for name in names), "-Wl,-rpath,$ORIGIN")


def test_a_whole_installation_has_no_problem():
    result = quern("doctor")
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.endswith(
        "No problem found. To check a program too: quern doctor -- ./app\n"
    )


@pytest.mark.parametrize("launcher", [[], ["env", "A=1", "nice", "-n", "4"], [QUERN, "run", "--"]])
def test_real_kokkos_is_found_behind_a_launcher_and_is_not_run(launcher):
    problems, findings = doctor("--", *launcher, KOKKOS_APP)
    assert findings["kokkos"]["level"] == "ok"
    assert set(problems) <= {"debug-build"}
    assert os.listdir() == []


@pytest.mark.skipif(SANITIZE != "", reason="this build has no twins")
def test_only_an_unoptimised_program_is_called_so():
    assert list(doctor("--", BUILD / "tests/advice/twins_unoptimised")[0]) == ["debug-build"]
    assert list(doctor("--", BUILD / "tests/advice/twins")[0]) == []
    assert doctor("--", QUERN, "run", "--", BUILD / "tests/advice/twins_unoptimised")[0]


@pytest.mark.parametrize(
    "make, code, words",
    [
        (lambda: compiled(CORE % "0", "-s"), "no-libdl", "without libdl"),
        (lambda: compiled(WITH_LIBDL, "-static"), "static-link", "statically"),
        (lambda: linked_with("libgomp.so.1", "libomp.so.5"), "two-openmp-runtimes", "libomp.so.5"),
        (lambda: linked_with("libscorep_measurement.so"), "another-tool", "Score-P is linked in"),
    ],
)
def test_a_fault_of_the_program_is_named(make, code, words):
    problems, _ = doctor("--", make())
    assert list(problems) == [code] and words in problems[code]["message"]


def test_a_missing_library_is_named():
    program = linked_with("libsolver.so")
    os.remove("libsolver.so")
    assert "libsolver.so is not found" in doctor("--", program)[0]["missing-library"]["message"]


def test_two_names_of_one_openmp_runtime_are_no_problem():
    program = linked_with("libgomp.so.1", "libomp.so.5")
    os.remove("libgomp.so.1")
    os.symlink("libomp.so.5", "libgomp.so.1")
    assert doctor("--", program)[0] == {}


def test_another_tool_is_a_problem_unless_the_launcher_can_displace_it():
    program = compiled(WITH_LIBDL)
    assert list(doctor("--", program, "--kokkos-tools-libs=timer.so")[0]) == ["another-tool"]
    assert list(doctor("--", "env", "KOKKOS_TOOLS_LIBS=timer.so", program)[0]) == ["another-tool"]
    assert list(doctor("--", program, CUDA_INJECTION64_PATH="tool.so")[0]) == ["another-tool"]
    problems, findings = doctor("--", program, KOKKOS_TOOLS_LIBS="timer.so")
    assert problems == {} and "timer.so" in findings["another-tool"]["message"]


def test_a_script_cannot_be_judged_and_a_typo_is_an_error():
    Path("job $(x).sh").write_text("#!/bin/sh\ntouch ran\n")
    Path("job $(x).sh").chmod(0o755)
    assert doctor("--", "./job $(x).sh")[1]["no-kokkos"]["level"] == "limit"
    assert not Path("ran").exists()
    result = quern("doctor", "--", "./typo")
    assert result.returncode == 2 and "./typo is not a program" in result.stderr
    assert "no Kokkos program was checked" in quern("doctor", "--", "env", "./typo").stdout
    assert quern("doctor", "--", compiled(WITH_LIBDL)[2:]).returncode == 2


def test_a_place_that_cannot_hold_a_run_is_a_problem():
    Path("file").touch()
    assert list(doctor("-o", "file/run")[0]) == ["storage"]


def test_a_variable_that_a_run_would_refuse_is_a_problem():
    problems, _ = doctor(QUERN_TRACE_MIB="lots", QUERN_GPU="fence")
    (problem,) = problems.values()
    refusal = quern("run", "--", "true", env={"QUERN_TRACE_MIB": "lots"}).stderr
    assert problem["code"] == "bad-setting"
    assert refusal == f"quern: {problem['message']} {problem['fix']}\n"


def test_a_folder_is_said_to_be_taken_once_it_holds_a_run():
    Path("run").mkdir()
    Path("run/notes.txt").touch()
    assert "output-taken" not in doctor("-o", "run")[1]
    quern("run", "-q", "-o", "run", "--", "true", check=True)
    problems, findings = doctor("-o", "run")
    assert not problems and "--force" in findings["output-taken"]["fix"]


def test_a_file_system_that_is_not_safe_to_map_is_said_to_get_snapshots():
    Path("odd").mkdir()
    mounted = ["unshare", "--mount", "sh", "-c", 'mount -t hugetlbfs none odd && exec "$@"', "sh"]
    if execute(*mounted, "true").returncode != 0:
        pytest.skip("no file system can be mounted here")
    result = execute(*mounted, QUERN, "doctor", "-o", "odd/run")
    assert "snapshots" in result.stdout


def test_a_missing_recorder_is_a_problem():
    os.mkdir("bin")
    assert "recorder" in doctor(program=shutil.copy(QUERN, "bin"))[0]


@needs_fake_cuda
@pytest.mark.parametrize(
    "cupti, words",
    [("absent.so", "check --cupti"), ("./old.so", "name a newer one"), (FAKE_CUDA, None)],
)
def test_cupti_is_a_problem_only_if_it_is_missing_or_too_old(cupti, words):
    library("old.so")
    problems, findings = doctor("--cupti", cupti, LD_LIBRARY_PATH=str(FAKE_CUDA.parent))
    assert list(problems) == (["gpu"] if words else [])
    assert (words or "without fences") in findings["gpu"]["message"]

# SPDX-License-Identifier: Apache-2.0
"""quern run leaves the command alone, and keeps its runs apart."""
import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import (
    QUERN,
    SANITIZE,
    Report,
    environment,
    execute,
    library,
    quern,
    record,
    script,
    shell_line,
    succeed,
)

ONE_KERNEL = "init; for k; finalize"


def test_with_no_options_it_prints_a_summary_the_run_and_the_next_command():
    result = quern("run", "--", *script("init; push r; for axpy 2000; pop; finalize"))
    (run,) = Path().glob("quern-????????-??????")
    assert result.stdout == "done\n" and "axpy" in result.stderr
    saved, command = result.stderr.splitlines()[-1].split(". Next: quern ")
    assert saved == f"Saved in {run}" and quern(*shlex.split(command)).returncode == 0
    assert "axpy" in Path("report.html").read_text()


def test_streams_arguments_and_status_pass_through():
    arguments = ["", "-o", "--", "[a,b]", "report", "--help", "x y"]
    program = ["sh", "-c", 'cat; printf "<%s>" "$@"; echo oops >&2; exit 7', "sh", *arguments]
    for divider in (["--"], []):
        result = quern("run", "-q", *divider, *program, input="in\n")
        expected = "in\n" + "".join(f"<{argument}>" for argument in arguments)
        assert (result.returncode, result.stdout, result.stderr) == (7, expected, "oops\n")


def test_the_command_inherits_no_descriptor_of_the_launchers():
    look = ["ls", "/proc/self/fd"]
    assert quern("run", "--", *look).stdout == execute(*look).stdout


def test_a_summary_that_cannot_be_written_does_not_change_the_status():
    reader, writer = os.pipe()
    os.close(reader)
    command = [QUERN, "run", "--", *script("init; exit 5")]
    assert subprocess.run(command, stderr=writer, env=environment()).returncode == 5


@pytest.mark.parametrize(
    "program, status, hint",
    [("./absent", 127, "No such file"), ("here", 127, "try ./here"), ("./plain", 126, "denied")],
)
def test_a_command_that_cannot_start_leaves_no_run(program, status, hint):
    Path("here").touch(0o755)
    Path("plain").touch(0o644)
    result = quern("run", "--", program)
    assert result.returncode == status and hint in result.stderr
    assert sorted(os.listdir()) == ["here", "plain"]


def test_a_program_with_no_kokkos_event_gets_the_likely_causes():
    result = quern("run", "-o", "run", "--", "sh", "-c", "true | true")
    assert (
        result.returncode == 0 and "no Kokkos event" in result.stderr and "libdl" in result.stderr
    )
    assert os.listdir("run") == ["run.json"] and Report("run").warnings == {"no-events": 1}


def test_a_script_that_starts_several_programs_gives_one_run():
    first, second = (shell_line(*script(f"init; for {name}; finalize", name)) for name in "ab")
    quern("run", "--", "sh", "-c", f"{first} & cd /; {second}; {second}; wait")
    report = Report()
    assert report.calls("kernels") == {"a": 1, "b": 2} and len(report["processes"]) == 3


def test_an_open_region_is_blamed_on_its_rank():
    tidy = shell_line(*script("init; push r; pop; finalize", "tidy"))
    sloppy = shell_line(*script("init; push r; finalize", "sloppy"))
    quern("run", "--", "sh", "-c", f"PMI_RANK=0 {tidy} & PMI_RANK=1 {sloppy}; wait")
    report = Report()
    assert [(p["rank"], p["open"]) for p in report["processes"]] == [(0, []), (1, ["r"])]
    assert report.message("left-open").startswith("Rank 1 ")


def test_repeats_are_executions_of_one_run():
    report = record("init; push r; for k; for k; pop; finalize", "--repeat=3", stdout="done\n" * 3)
    assert [part["calls"] for part in report.one("kernels", label="k")["executions"]] == [2, 2, 2]
    assert [part["calls"] for part in report.one("regions", name="r")["executions"]] == [1, 1, 1]


def test_each_repeat_reads_its_input_file_and_a_spent_pipe_is_explained():
    command = ["run", "-q", "--repeat=2", "--", "sh", "-c", "read word && echo $word"]
    Path("deck").write_text("first\nsecond\n")
    with open("deck") as deck:
        assert quern(*command, stdin=deck).stdout == "first\nfirst\n"
    piped = quern(*command, input="only\n")
    assert (piped.returncode, piped.stdout) == (1, "only\n") and "(< FILE)" in piped.stderr


def test_repeats_stop_at_a_failure():
    report = record("init; finalize; exit 4", "--repeat=3", status=4, stdout="")
    assert len(report["executions"]) == 1 and "exited with status 4" in report.screen


def test_variables_reach_the_command():
    result = quern("run", "-q", "-e", "A=[1,2]", "-e", "B=x=y", "--", "sh", "-c", "echo $A $B")
    assert result.stdout == "[1,2] x=y\n"


def test_an_earlier_run_is_replaced_only_by_force_and_only_its_own_files():
    record(ONE_KERNEL)
    Path("run/notes.txt").write_text("mine")
    refused = quern("run", "-o", "run", "--", "echo", "ran")
    assert (refused.returncode, refused.stdout) == (2, "") and "--force" in refused.stderr
    assert record("init; for other; finalize", "--force").calls("kernels") == {"other": 1}
    assert Path("run/notes.txt").read_text() == "mine"


@pytest.mark.parametrize("text", ['{"mesh": 1}', '{"mesh": 1,}'])
def test_another_programs_run_json_is_never_replaced(text):
    Path("run.json").write_text(text)
    assert quern("run", "-o", ".", "--force", "--", "true").returncode == 2
    assert Path("run.json").read_text() == text


@pytest.mark.parametrize("flags, statuses", [([], [0] * 6), (["-o", "same"], [0] + [2] * 5)])
def test_jobs_started_together_never_share_a_run(flags, statuses):
    command = [QUERN, "run", "-q", *flags, "--", *script(ONE_KERNEL)]
    jobs = [
        subprocess.Popen(command, env=environment(), stderr=subprocess.DEVNULL) for _ in statuses
    ]
    assert sorted(job.wait() for job in jobs) == statuses
    runs = [path for path in Path().iterdir() if path.is_dir()]
    assert [Report(run).calls("kernels") for run in runs] == [{"k": 1}] * statuses.count(0)


def test_a_launcher_inside_another_makes_its_own_run():
    assert (
        quern("run", "-o", "outer", "--", QUERN, "run", "--", *script(ONE_KERNEL)).returncode == 0
    )
    assert Report(next(Path().glob("quern-*"))).calls("kernels") == {"k": 1}
    assert Report("outer")["processes"] == []


def test_an_installation_may_have_spaces_in_its_path():
    prefix = Path("my tools").resolve()
    for file in QUERN, Path(library()):
        copy = prefix / file.relative_to(QUERN.parent.parent)
        copy.parent.mkdir(parents=True)
        shutil.copy(file, copy)
    result = execute(
        prefix / "bin/quern", "run", "-q", "--", "grep", "-c", "my tools", "/proc/self/maps"
    )
    assert (result.returncode, result.stderr) == (0, "")
    execute(prefix / "bin/quern", "run", "-o", "a run", "--", *script(ONE_KERNEL))
    assert Report("a run").calls("kernels") == {"k": 1}


@pytest.mark.skipif(bool(SANITIZE), reason="this is about a plain recorder")
@pytest.mark.parametrize("before", [[], ["env", "ASAN_OPTIONS=detect_leaks=0"]])
def test_a_program_built_with_address_sanitizer_starts(before):
    execute(
        "cc", "-fsanitize=address", "-xc", "-", "-o", "checked", input="int main(){}", check=True
    )
    result = quern("run", "-q", "--", *before, "./checked")
    assert (result.returncode, result.stderr) == (0, "")


def test_a_script_killed_between_programs_leaves_an_incomplete_run():
    quern("run", "--", "sh", "-c", '"$@"; kill -9 $$', "sh", *script(ONE_KERNEL))
    assert Report()["processes"][0]["complete"] and not Report()["complete"]


def test_what_repeats_hold_back_does_not_count_as_the_programs_memory():
    processes = record(ONE_KERNEL, "--repeat=5", stdout="done\n" * 5)["processes"]
    peaks = [process["peak_resident_bytes"] for process in processes]
    assert max(peaks) < peaks[0] + (6 << 20)


@pytest.mark.parametrize("end, status", [("exit 3", 3), ("raise 15", -15)])
def test_a_crash_in_the_report_is_told_and_leaves_the_commands_status(end, status):
    Path("crash.c").write_text("int* nowhere; void dwfl_begin(void) { *nowhere = 1; }")
    succeed("gcc", "-shared", "-fPIC", "crash.c", "-o", "crash.so")
    command = script(f"init; for k; finalize; {end}")
    variables = {"LD_PRELOAD": "./crash.so", "ASAN_OPTIONS": "verify_asan_link_order=0"}
    result = execute(QUERN, "run", "-o", "run", "--", *command, env=variables)
    assert result.returncode == status and "quern crashed" in result.stderr
    assert Report("run").calls("kernels") == {"k": 1}

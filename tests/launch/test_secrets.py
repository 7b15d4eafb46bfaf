# SPDX-License-Identifier: Apache-2.0
"""A credential among a command's arguments reaches no file that people share."""
import json
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import FIXTURES, Report, output_of, quern, script, shell_line, succeed

SECRET = "hunter2"
STEPS = "init; repeat 3 {; for k; }; finalize"
RUN_WITH_SECRETS = FIXTURES / "format-1-secrets"


def unpacked(pack):
    return subprocess.run(["zstd", "-dc", pack], capture_output=True, check=True).stdout


def shared_files(run, *more_formats):
    """The contents of all that quern makes of a run, by a name for each."""
    files = {"json": output_of("report", "--json", run), "text": output_of("report", "--all", run)}
    files["top"] = output_of("top", "--json", run)
    files = {name: text.encode() for name, text in files.items()}
    Path("out").mkdir()
    commands = [["report", "--html=out/page.html"], ["pack", "-o", "out/run.tar.zst"]]
    for name in "sqlite", "csv", *more_formats:
        commands.append(["export", "--format", name, "-o", f"out/{name}"])
    for command in commands:
        result = quern(*command, run)
        assert result.returncode == 0, result.stderr
    files |= {str(path): path.read_bytes() for path in Path("out").rglob("*") if path.is_file()}
    return files | {"pack": unpacked("out/run.tar.zst")}


def holding_the_secret(files):
    return [name for name, contents in files.items() if SECRET.encode() in contents]


def test_a_scripts_secrets_are_left_out_and_its_other_arguments_kept(storage):
    program = shell_line(*script(f"metadata upload%20token {SECRET}; {STEPS}"))
    job = f'{program} --token="$API_TOKEN" -n 1; {program} "$API_TOKEN" -n 2'
    command = ["sh", "-c", job, f"--password={SECRET}x", SECRET]
    flags = ["-o", "run", "--trace", "--storage", storage]
    result = quern("run", *flags, "--", *command, env={"API_TOKEN": SECRET})
    assert result.returncode == 0 and SECRET not in result.stderr
    stored = {str(path): path.read_bytes() for path in Path("run").iterdir()}
    assert holding_the_secret(stored | shared_files("run", "perfetto")) == []
    report = Report("run")
    assert report["command"][3:] == ["--password=***", "***"]
    assert sorted(process["command"][2:] for process in report["processes"]) == [
        ["***", "-n", "2"],
        ["--token=***", "-n", "1"],
    ]


def test_the_program_itself_gets_its_secret():
    result = quern("run", "-q", "--", "echo", f"--token={SECRET}", env={"API_TOKEN": SECRET})
    assert result.stdout == f"--token={SECRET}\n"


def test_a_variable_that_only_sounds_secret_hides_nothing():
    variables = {"TOKEN_BACKEND": "Serial", "SECRET": "/usr/bin", "PASSWORD": "4", "KEY": "density"}
    command = [*map(str, script(STEPS)), "Serial", "/usr/bin", "4", "density"]
    quern("run", "-o", "run", "--", *command, env=variables)
    report = Report("run")
    assert report["command"] == report["processes"][0]["command"] == command


@pytest.mark.parametrize("form", ["folder", "pack"])
def test_a_run_that_was_stored_with_its_secrets_gives_none_away(form):
    assert all(SECRET.encode() in path.read_bytes() for path in RUN_WITH_SECRETS.iterdir())
    run = shutil.copytree(RUN_WITH_SECRETS, "old")
    if form == "pack":
        succeed("tar", "--zstd", "-cf", run := "old.tar.zst", "old")
    assert holding_the_secret(shared_files(run)) == []
    for report in Report(run), Report("out/run.tar.zst"):
        assert report["complete"] and report.warnings == {} and report.calls("kernels") == {"k": 3}
        assert report["processes"][0]["command"][2:] == ["--token=***", "-n", "4"]


def test_a_damaged_run_is_packed_without_its_secrets_and_stays_damaged():
    shutil.copytree(RUN_WITH_SECRETS, "old")
    manifest, (profile,) = Path("old/run.json"), Path("old").glob("*.qprof")
    manifest.write_text(manifest.read_text().partition(SECRET)[0] + SECRET)
    profile.write_bytes(profile.read_bytes().replace(b"Serial", b"Cereal"))
    warnings = Report("old").warnings
    assert len(warnings) == 2 and holding_the_secret(shared_files("old")) == []
    assert Report("out/run.tar.zst").warnings == warnings


def test_a_run_can_be_added_to_after_its_token_has_changed():
    def experiment(flags, *arguments):
        program = [*script("init; repeat 20 {; for k 500; progress step; }; finalize"), *arguments]
        return quern("causal", "--budget=1ms", *flags, "-o", "run", "--", *program)

    experiment([], f"--token={SECRET}", "4")
    before = len(Report("run")["executions"])
    assert "another command" in experiment(["--append"], f"--token={SECRET}", "5").stderr
    experiment(["--append"], "--token=another", "4")
    assert len(Report("run")["executions"]) > before


def test_a_comparison_of_commands_shows_no_secret():
    command = f"{shell_line(*script(STEPS))} --token {SECRET}"
    result = quern("diff", "--json", "--budget=1ms", "--run", command, command)
    assert json.loads(result.stdout)["base"]["source"].endswith("--token ***")
    failure = quern("diff", "--run", f"false --token={SECRET}", f"false --token={SECRET}")
    assert "--token=***" in failure.stderr
    assert SECRET not in result.stdout + result.stderr + failure.stderr

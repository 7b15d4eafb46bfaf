# SPDX-License-Identifier: Apache-2.0
"""When the run cannot be written, the program goes on."""
import os
from pathlib import Path

import pytest

from harness import QUERN, Report, execute, library, quern, record_alone, script, shell_line, word

GROWTH = "repeat 3000 {; for new$i; for old; }; finalize"


def assert_unharmed(result):
    assert (result.returncode, result.stdout) == (0, "done\n"), result.stderr


def on_a_small_disk(commands, size="128k"):
    """Runs shell commands in a private file system."""
    Path("disk").mkdir()
    private = ["unshare", "--mount"] + (["--map-root-user"] if os.getuid() != 0 else [])
    mount = f"mount -t tmpfs -o size={size} tmpfs disk"
    if execute(*private, "sh", "-c", mount).returncode != 0:
        pytest.skip("no file system can be mounted here")
    return execute(*private, "sh", "-c", f"{mount} && {commands}")


def test_a_disk_that_fills_up_keeps_what_fitted(storage):
    program = script("init; for old;" + GROWTH)
    command = shell_line(QUERN, "run", "-o", "disk/run", "--storage", storage, "--", *program)
    result = on_a_small_disk(f"{command} && cp -r disk/run run")
    assert_unharmed(result)
    assert result.stderr.count("The program goes on") == 1 and "No space left" in result.stderr
    if storage == "mapped":
        report = Report("run")
        assert report.calls("kernels")["old"] == 3001 and "write-failed" in report.warnings
    else:
        assert not Report("run")["complete"]
        spool = result.stderr.split("The whole profiles are in ")[1].split(".\n")[0]
        assert Report(spool).calls("kernels")["old"] == 3001


@pytest.mark.parametrize("launcher", [True, False])
def test_a_disk_that_is_full_from_the_start_gives_one_warning(storage, launcher):
    start = [QUERN, "run", "--"] if launcher else ["env", f"KOKKOS_TOOLS_LIBS={library()}"]
    command = shell_line(*start, *script("init;" + GROWTH))
    result = on_a_small_disk(
        "{ cat /dev/zero > disk/filler 2> /dev/null; "
        f"QUERN_STORAGE={storage} QUERN_OUTPUT=disk/run {command}; }}"
    )
    assert_unharmed(result)
    assert result.stderr.count("\n") == 1 and "No space left" in result.stderr


def test_a_file_size_limit_raises_no_signal(storage):
    result = record_alone("init; limit-file-size 40000;" + GROWTH, QUERN_STORAGE=storage)
    assert_unharmed(result)
    assert result.stderr.count("\n") == 1 and "File too large" in result.stderr


@pytest.mark.parametrize("place", ["/proc/quern-run", "file/run"])
def test_an_unwritable_directory_gives_one_warning(storage, place):
    Path("file").touch()
    steps = "init;" + GROWTH
    for result in (
        record_alone(steps, QUERN_OUTPUT=place, QUERN_STORAGE=storage),
        quern("run", "-o", place, "--storage", storage, "--", *script(steps)),
    ):
        assert_unharmed(result)
        assert result.stderr.count("\n") == 1 and place in result.stderr and "-o" in result.stderr


def test_a_run_deleted_while_it_is_written_stays_deleted(storage):
    remove = word("until rm -r run 2> /dev/null; do :; done")
    steps = f"init; for old; shell {remove}; {GROWTH}"
    assert_unharmed(record_alone(steps, QUERN_STORAGE=storage, QUERN_SNAPSHOT_MS="5"))
    result = quern(
        "run", "-o", "run", "--storage", storage, "--snapshot-ms=5", "--", *script(steps)
    )
    assert_unharmed(result)
    assert "was deleted" in result.stderr and not Path("run").exists()
    assert os.listdir(os.environ["TMPDIR"]) == []


def test_a_run_can_be_read_while_it_is_written(record):
    look = f"until {QUERN} report run --json > live && grep -q waiting live; do sleep 0.01; done"
    record(f"init; repeat 9 {{; for k; }}; push waiting; shell {word(look)}; pop; finalize")
    assert (
        '"calls":9' in Path("live").read_text() and "is still running" in Path("live").read_text()
    )


def test_a_profile_does_not_grow_with_the_length_of_the_run(record):
    kernels = "".join(f"for kernel{number};" for number in range(40))
    record(f"init; push a; push b; push c; repeat 5000 {{; {kernels} }}; pop; pop; pop; finalize")
    assert next(Path("run").glob("*.qprof")).stat().st_size <= 96 << 10


def test_with_only_the_kokkos_variable_the_run_gets_the_default_name():
    for _ in range(2):
        result = record_alone("init; for k; finalize", QUERN_OUTPUT="")
        assert (result.stdout, result.stderr) == ("done\n", "")
    assert len(list(Path().glob("quern-2*-*"))) == 2 and Report().calls("kernels") == {"k": 1}


def test_a_bad_variable_gives_a_warning_and_the_default():
    result = record_alone("init; for k; finalize", QUERN_STORAGE="tape")
    assert_unharmed(result)
    assert "QUERN_STORAGE=tape" in result.stderr and Report("run")["complete"]


def test_a_trace_leaves_the_end_of_a_disk_to_the_program():
    command = shell_line(*script("init; repeat 200000 {; for k; }; finalize"))
    result = on_a_small_disk(
        "{ cat /dev/zero > disk/filler 2> /dev/null; truncate -s -300K disk/filler; "
        f"{QUERN} run -q --trace -o disk/run -- {command} && cp -r disk/run . ; }}",
        size="8m",
    )
    assert_unharmed(result)
    assert result.stderr == "" and "nearly full" in Report("run").message("trace-stopped")

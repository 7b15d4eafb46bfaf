# SPDX-License-Identifier: Apache-2.0
"""When the run cannot be written, the program goes on."""
import os
import re
import shutil
from pathlib import Path

import pytest

from harness import QUERN, SANITIZE, Report, execute, library, quern, record_alone, script
from harness import output_of, shell_line, word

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


def test_a_disk_that_is_too_small_keeps_what_fitted(storage):
    program = script("init; for old;" + GROWTH)
    command = shell_line(QUERN, "run", "-o", "disk/run", "--storage", storage, "--", *program)
    result = on_a_small_disk(f"{command} && cp -r disk/run run")
    assert_unharmed(result)
    assert result.stderr.count("No space left") == 1
    report = Report("run")
    calls = report.calls("kernels")
    assert calls["old"] == 3001 and sum(calls.values()) == 6001
    if storage == "mapped":
        assert "write-failed" in report.warnings
    else:
        assert report["complete"] and len(calls) == 3001
        spool = result.stderr.split("The whole profiles are in ")[1].split(".\n")[0]
        assert Report(spool).calls("kernels") == calls


def test_each_rank_on_a_small_disk_leads_to_its_host_copy():
    rank = shell_line(QUERN, "run", "-q", "-o", "disk/run", "--", *script("init;" + GROWTH))
    job = f"for r in 0 1 2; do QUERN_JOB=j PMI_SIZE=3 PMI_RANK=$r {rank}; done"
    assert "The whole profiles are in" in on_a_small_disk(f"{job}; cp -r disk/run run").stderr
    assert sum(Report("run").calls("kernels").values()) == 3 * 6000


@pytest.mark.parametrize("flags", [[], ["--trace"], ["--storage=mapped"], ["--storage=snapshot"]])
def test_a_profile_leaves_the_disk_to_the_program(flags):
    """The profile alone would take more than a quarter of it."""
    results = word("head -c 3000000 /dev/zero > disk/results")
    program = script(f"init; repeat 9000 {{; for k$i; }}; sleep 30000; shell {results}; finalize")
    command = shell_line(QUERN, "run", "-o", "disk/run", "--snapshot-ms=5", *flags, "--", *program)
    assert_unharmed(on_a_small_disk(f"{command} && cp -r disk/run run", size="4m"))
    calls = Report("run").calls("kernels")
    assert sum(calls.values()) == 9000
    assert len(calls) == 9000 or flags == ["--storage=mapped"]


def test_labels_are_kept_again_once_the_disk_has_room():
    fill = word("cat /dev/zero > disk/filler 2> /dev/null; true")
    program = script(
        f"init; shell {fill}; repeat 999 {{; for early$i; }}; shell rm%20disk/filler;"
        "sleep 20000; repeat 999 {; for late$i; }; finalize"
    )
    command = shell_line(QUERN, "run", "-o", "disk/run", "--storage=mapped", "--", *program)
    assert_unharmed(on_a_small_disk(f"{command} && cp -r disk/run run", size="16m"))
    report = Report("run")
    calls = report.calls("kernels")
    assert sum(calls.values()) == 1998 and "write-failed" in report.warnings
    assert [calls.get(f"late{number}") for number in range(999)] == [1] * 999


def test_nothing_is_lost_while_the_program_has_no_descriptor(record, storage):
    if (SANITIZE, storage) == ("thread", "snapshot"):
        pytest.skip("the sanitizer takes two threads' own tables of descriptors for one")
    report = record(
        "init; without-descriptors {; repeat 2000 {; for during$i; }; repeat 90000 {; for k; };"
        "sleep 20000; }; repeat 500 {; for after$i; }; finalize",
        "--trace",
    )
    assert report.warnings == {} and len(report["kernels"]) == 2501
    assert "cannot write" not in report.screen
    events = output_of("export", "run", "--format=csv", "--table=events", "-o", "-")
    assert events.count('"for"') == 92_500


@pytest.mark.skipif(bool(SANITIZE), reason="a sanitizer needs descriptors at exit")
def test_a_program_may_end_with_no_descriptor(storage):
    steps = "init; without-descriptors {; repeat 999 {; for k$i; }; finalize; exit 0; }"
    result = record_alone(steps, QUERN_STORAGE=storage)
    assert (result.returncode, result.stderr) == (0, "")
    report = Report("run")
    assert report["complete"] and len(report["kernels"]) == 999


@pytest.mark.skipif(bool(SANITIZE) or not shutil.which("strace"), reason="it needs strace")
def test_a_file_is_on_disk_before_it_takes_the_place_of_another():
    program = script("init; for k; sleep 30000; for k; finalize")
    flags = ["-o", "run", "--storage=snapshot", "--snapshot-ms=5"]
    job = f"{shell_line(QUERN, 'run', *flags, '--', *program)} && {QUERN} pack run"
    strace = ["strace", "-ff", "-y", "-o", "calls", "-e", "trace=/^(fsync|rename.*)$"]
    if execute(*strace, "true").returncode != 0:
        pytest.skip("no process can be traced here")
    assert execute(*strace, "sh", "-c", job).returncode == 0
    renamed = set()
    for thread in Path().glob("calls.*"):
        synced = set()
        for line in thread.read_text().splitlines():
            if match := re.match(r"fsync\(\d+<(.*)>\) += 0", line):
                synced.add(Path(match[1]))
            elif line.startswith("rename"):
                source, target = re.findall('"(.*?)"', line)
                assert Path(source).resolve() in synced
                synced.remove(Path(source).resolve())
                renamed.add(Path(target).suffix)
    assert renamed == {".json", ".qprof", ".qsym", ".zst"}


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
        "{ cat /dev/zero > disk/filler 2> /dev/null; truncate -s -700K disk/filler; "
        f"{QUERN} run -q --trace -o disk/run -- {command} && cp -r disk/run . ; }}",
        size="8m",
    )
    assert_unharmed(result)
    assert result.stderr == "" and "nearly full" in Report("run").message("trace-stopped")


@pytest.mark.skipif(bool(SANITIZE), reason="a sanitised recorder starts after OpenMP")
def test_the_recorders_thread_is_not_bound_to_the_core_of_openmps_first():
    masks = "cat /proc/$PPID/task/*/status | grep -E '^(Name|Cpus_allowed):' | cut -f2 > masks"
    bound = (
        "env",
        "OMP_PROC_BIND=true",
        *script(f"init; sleep 50000; shell {word(masks)}; finalize"),
    )
    openmp = {"LD_PRELOAD": "libgomp.so.1"}
    assert_unharmed(quern("run", "--storage=snapshot", "--", *bound, env=openmp))
    words = Path("masks").read_text().split()
    cores = {n: int(m.replace(",", ""), 16).bit_count() for n, m in zip(words[::2], words[1::2])}
    assert cores == {"scripted": 1, "quern-snapshot": len(os.sched_getaffinity(0))}

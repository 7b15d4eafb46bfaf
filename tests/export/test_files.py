# SPDX-License-Identifier: Apache-2.0
"""An export's name holds the whole of it, or what was there before."""
import os
import pty
import re
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from export import readers
from harness import QUERN, STORED_RUN, TRACED_RUN, execute, quern, record

FORMATS = "perfetto chrome cube otf2 pprof folded hatchet csv sqlite kp".split()


def files():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "flags", ["perfetto", "chrome", "otf2", "csv --table=events", "csv --table=levels"]
)
def test_a_timeline_of_a_run_with_no_trace_says_how_to_record_one(flags):
    result = quern("export", STORED_RUN, "--format", *flags.split())
    assert (result.returncode, os.listdir()) == (2, [])
    assert "has no trace" in result.stderr and "quern run --trace -- " in result.stderr


def test_a_run_with_no_events_is_refused():
    quern("run", "-o", "run", "--", "true")
    result = quern("export", "--format=csv")
    assert result.returncode == 2 and "holds no events" in result.stderr


@pytest.mark.parametrize("format", FORMATS)
def test_a_failed_export_leaves_the_earlier_one(format):
    command = ["export", TRACED_RUN, "--format", format, "-o", "out"]
    for _ in range(2):
        assert quern(*command).returncode == 0
    before = files()
    result = quern(
        *command,
        env={"LSAN_OPTIONS": "detect_leaks=0"},  # OTF2 leaks when it fails
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
    )
    assert result.returncode == 2 and result.stderr.splitlines()[-1].startswith(
        "quern: cannot write out: "
    )
    assert files() == before and os.listdir() == ["out"]


@pytest.fixture
def long_export():
    """A command that runs for some tenths of a second."""
    record("init; repeat 300000 {; for k; }; finalize", "--trace")
    return [QUERN, "export", "run", "-o", "out.sqlite"]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_leaves_no_file_under_the_name(long_export, ending):
    process = subprocess.Popen(
        long_export, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    while not list(Path().glob("quern-partial-*/*")) and process.poll() is None:
        time.sleep(0.001)
    process.send_signal(ending)
    if process.wait() == 0:
        pytest.skip("the export ended before the signal")
    assert process.returncode == -ending and not Path("out.sqlite").exists()
    assert ending == signal.SIGKILL or sorted(os.listdir()) == ["run", "script"]


def test_progress_shows_only_on_a_terminal():
    ours, theirs = pty.openpty()
    subprocess.run([QUERN, "export", TRACED_RUN, "-o", "out.sqlite"], stderr=theirs, check=True)
    shown = os.read(ours, 1 << 16)
    assert re.match(rb"\r\w[\w ]+ \d+% ", shown)
    assert "%" not in quern("export", TRACED_RUN, "-o", "out.sqlite").stderr


@pytest.mark.parametrize(
    "name, start",
    [("a.json", b'{"display'), ("a.hatchet.json", b'{"columns'), ("a.sqlite", b"SQLite")],
)
def test_the_outputs_extension_chooses_the_format(name, start):
    result = quern("export", TRACED_RUN, "-q", "-o", name)
    assert result.stderr == "" and Path(name).read_bytes().startswith(start)


def test_a_pipe_a_device_or_a_link_is_written_through():
    command = ["export", STORED_RUN, "--format=folded", "--metric=calls", "-o"]
    text = quern(*command, "-").stdout
    assert ";step;forces;stress 50\n" in text and quern(*command, "/dev/stdout").stdout == text
    os.mkfifo("pipe")
    with subprocess.Popen([QUERN, *command, "pipe"]):
        assert Path("pipe").read_text() == text
    Path("target").touch()
    Path("link").symlink_to("target")
    assert quern(*command, "link").returncode == 0
    assert Path("link").is_symlink() and Path("target").read_text() == text
    assert Path("pipe").is_fifo()


@pytest.mark.parametrize(
    "format, name, words",
    [
        ("kp", "run/run.json", "a run's own files"),
        ("kp", "run/other.qprof", "a run's own files"),
        ("otf2", "run.otf2", "run is in the way"),
        ("otf2", "notes.otf2", "notes.def is in the way"),
        ("otf2", "mine.otf2", "mine is in the way"),
        ("otf2", "notes.def", "cannot write notes.def"),
    ],
)
def test_an_export_destroys_nothing_else(format, name, words):
    shutil.copytree(TRACED_RUN, "run")
    Path("mine").mkdir()
    for path in "notes.def", "mine/0.def":
        Path(path).write_text("mine")
    before = files()
    result = quern("export", "run", "--format", format, "-o", name)
    assert result.returncode == 2 and words in result.stderr and files() == before


@pytest.mark.parametrize("name", ["-", "/dev/stderr", "/dev/fd/1"])
def test_a_redirected_descriptor_keeps_what_it_had(name):
    steps = 'echo first; "$0" export "$1" -f folded -o "$2"; echo last'
    execute("sh", "-c", f"({steps}) > log 2>&1", QUERN, STORED_RUN, name)
    first, *stacks, last = Path("log").read_text().splitlines()
    assert (first, last) == ("first", "last") and len(stacks) > 5


def test_a_ring_without_its_file_gives_a_warning():
    record("init; repeat 30000 {; for k; }; finalize", "--trace-last=1h", "--storage=mapped")
    next(Path("run").glob("*.qtrace")).unlink()
    assert "is missing, cut short" in quern("export", "-o", "out.json").stderr


def test_a_stored_trace_holds_what_its_script_sent(export):
    timeline = readers.perfetto(export("perfetto", run=TRACED_RUN))
    names = [each.name for each in timeline.slices]
    assert names.count("brief") == 14000
    assert [names.count(name) for name in ("step", "halo", "output", "saved")] == [3] * 4
    on_gpu = [each.end_ns - each.start_ns for each in timeline.slices if "GPU" in each.track]
    assert on_gpu == [500_000] * 3
    assert timeline.levels == {"Host memory": [4096, 0], "residual": [0, 0.1, 0.2]}


@pytest.mark.parametrize("harm", ["delete", "cut", "change"])
def test_a_damaged_trace_gives_the_rest_and_a_warning(harm):
    shutil.copytree(TRACED_RUN, "run")
    (trace,) = Path("run").glob("*.qtrace")
    contents = trace.read_bytes()
    trace.unlink()
    if harm != "delete":
        trace.write_bytes(contents[:5000] + (b"?" + contents[5001:] if harm == "change" else b""))
    result = quern("export", "run", "-o", "out.pftrace")
    assert result.returncode == 0 and f"{trace} is missing, cut short or damaged" in result.stderr
    slices = readers.perfetto(Path("out.pftrace")).slices
    assert [each.name for each in slices].count("step") == 3
    assert [each.cut for each in slices if each.name == "warm-up"] == ["began before the trace"]

# SPDX-License-Identifier: Apache-2.0
"""Runs the built command and the test programs, each test in a folder of its own."""
import csv
import functools
import io
import json
import os
import shlex
import shutil
import subprocess
import urllib.parse
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("QUERN_BUILD", SOURCE / "build/dev")).resolve()
SANITIZE = os.environ.get("QUERN_BUILD_SANITIZE", "")
MPIEXEC = os.environ.get("QUERN_MPIEXEC", "mpiexec")
QUERN = BUILD / "bin" / os.environ.get("TEST_COMMAND", "quern")
SEDOV = BUILD / "bin/quern-sedov"
SCRIPTED = BUILD / "tests/scripted"
KOKKOS_APP = BUILD / "tests/kokkos_app"
SAMPLED = BUILD / "tests/sampled"
FIXTURES = SOURCE / "tests/fixtures"
STORED_RUN = FIXTURES / "format-1"
TRACED_RUN = FIXTURES / "format-1-traced"
SAMPLED_RUN = FIXTURES / "format-1-sampled"
EXPLAINED_RUN = FIXTURES / "format-2-explained.tar.zst"
H100_TRANSCRIPT = FIXTURES / "h100-kinds.script"

# Kokkos' device ids, which have the back end in their top byte.
CUDA, HIP, OPENMP, SYCL = (backend << 24 for backend in (2, 3, 1, 7))

# A script on the stand-in GPU begins with FAKE_START, and is recorded with FAKE_FLAGS.
FAKE_CUDA = BUILD / "tests/fake/libcuda.so.1"
FAKE_FLAGS = ["--clock=monotonic", "--cupti", FAKE_CUDA]
FAKE_START = f"load {FAKE_CUDA}; init; metadata Default%20Device Cuda;"
needs_fake_cuda = pytest.mark.skipif(
    not FAKE_CUDA.exists(), reason="the build found no CUDA headers"
)


def environment(**added):
    """This process's variables, less those that steer quern, Kokkos or a job's launcher."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("QUERN_", "KOKKOS_", "OMP", "PMI", "SLURM_", "NO_COLOR"))
        and name not in ("GITHUB_SHA", "CI_COMMIT_SHA")
    }
    tsan = "die_after_fork=0 atexit_sleep_ms=0 report_thread_leaks=0 use_sigaltstack=0"
    asan = "use_sigaltstack=0"  # it trips over its own marks on a cancelled thread's stack
    asan += " malloc_context_size=4 quarantine_size_mb=32 max_uar_stack_size_log=17"  # for speed
    sanitizers = {"TSAN_OPTIONS": tsan, "ASAN_OPTIONS": asan}
    runtimes = {
        "OMP_NUM_THREADS": "2",
        "OMP_PROC_BIND": "false",
        "OMPI_MCA_ess_singleton_isolated": "1",  # or a lone rank needs a daemon, and that needs ssh
    }
    return kept | runtimes | sanitizers | added


def execute(*command, env=None, **options):
    return subprocess.run(
        [str(word) for word in command],
        env=environment(**(env or {})),
        capture_output=True,
        encoding="utf-8",
        **{"timeout": 240} | options,
    )


def succeed(*command, **options):
    result = execute(*command, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result


def quern(*arguments, **options):
    result = execute(QUERN, *arguments, **options)
    assert "quern crashed" not in (result.stderr or ""), result.stderr
    return result


# Starts a job's command. Open MPI must be allowed to run as root, and on more ranks than cores.
WITH_MPI_VARIABLES = [
    "env",
    "OMPI_ALLOW_RUN_AS_ROOT=1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
    "OMPI_MCA_rmaps_base_oversubscribe=1",
    "PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe",
    "OMP_NUM_THREADS=1",
    "LSAN_OPTIONS=detect_leaks=0",
]


def on_ranks(count):
    """The start of a command, for the build's MPI."""
    if not MPIEXEC:
        pytest.skip("the build found no MPI")
    return [*WITH_MPI_VARIABLES, MPIEXEC, "-n", count]


def on_mpi(family, count):
    """The same, by the name of one of Debian's two, for the programs in tests/mpi."""
    if not (BUILD / f"tests/mpi/app_{family}").exists() or not shutil.which(f"mpiexec.{family}"):
        pytest.skip(f"{family} is not installed")
    return [*WITH_MPI_VARIABLES, f"mpiexec.{family}", "-n", count]


def output_of(*arguments):
    """Of a quern command that must succeed with no complaint."""
    result = quern(*arguments)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


@functools.cache
def library():
    """The path of the recorder."""
    return output_of("--print-library").rstrip("\n")


def site_library():
    """As a centre's module names it in LD_PRELOAD."""
    return str(Path(library()).parent / "$PLATFORM/libquern-site.so")


def word(label):
    """Any bytes as one word of a script."""
    return urllib.parse.quote(label, safe="$") or "%"


def script(steps, name="script"):
    """A command that takes these steps, which semicolons may separate: see scripted.cpp."""
    Path(name).write_text(steps.replace(";", "\n"))
    return [SCRIPTED, Path(name).resolve()]


def shell_line(*words):
    return shlex.join(map(str, words))


class Report(dict):
    """What `quern report --json` printed."""

    def __init__(self, *arguments):
        super().__init__(json.loads(output_of("report", "--json", *arguments)))

    def one(self, key, **fields):
        """The only entry of a list that has these fields."""
        (entry,) = [entry for entry in self[key] if fields.items() <= entry.items()]
        return entry

    def calls(self, key):
        """The calls of a list's entries, added up by their label."""
        name = "name" if key == "regions" else "label"
        totals = {}
        for entry in self[key]:
            totals[entry[name]] = totals.get(entry[name], 0) + entry["calls"]
        return totals

    def paths(self):
        """The calls of each node of the tree, by its path."""
        names = {0: ""}
        for node in self["tree"]:
            names[node["id"]] = f"{names[node['parent']]}/{node['label']}"
        return {names[node["id"]][1:]: node["calls"] for node in self["tree"]}

    @property
    def warnings(self):
        return {warning["code"]: warning["count"] for warning in self["warnings"]}

    def message(self, code):
        return self.one("warnings", code=code)["message"]


def table(name, run="run"):
    """The rows of one of the export's tables, with numbers as numbers and blanks as None."""
    result = subprocess.run(
        [QUERN, "export", run, "--format=csv", "--table", name, "-o", "-"], capture_output=True
    )
    assert result.returncode == 0, result.stderr
    header, text = result.stdout.decode().split("\r\n", 1)
    rows = csv.reader(io.StringIO(text, newline=""), quoting=csv.QUOTE_NONNUMERIC)
    return [
        {key: None if value == "" else value for key, value in zip(header.split(","), row)}
        for row in rows
    ]


def unpack(run, folder):
    """Copies a run so that each profile is a file by itself, and returns those."""
    output_of("pack", run, "-q", "-o", f"{folder}.tar.zst")
    Path(folder).mkdir()
    succeed("tar", "-xf", f"{folder}.tar.zst", "-C", folder, "--strip-components=1")
    return sorted(Path(folder).glob("*.qprof"))


def launch(label, correlation, start_ms, end_ms, stream=7):
    """Steps that launch a kernel called "body" on the stand-in GPU: see fake_cuda.cpp."""
    return (
        f"begin for {label} {CUDA}; fake call cuLaunchKernel {correlation};"
        f"fake kernel {correlation} {stream} {start_ms * 1000} {end_ms * 1000} "
        f"_Z4bodyv 0 80 128 32 1024; end for {label};"
    )


def record(steps, *flags, status=0, stdout="done\n"):
    """Records a script or a list of words into "run", and checks that it came to no harm.

    The report's `screen` is what was printed on standard error.
    """
    program = script(steps) if isinstance(steps, str) else steps
    result = quern("run", "-o", "run", *flags, "--", *program)
    if (result.returncode, result.stdout) != (status, stdout) or "Sanitizer" in result.stderr:
        pytest.fail(f"status {result.returncode}, output {result.stdout!r}\n{result.stderr}")
    report = Report("run")
    report.screen = result.stderr
    return report


def run_as_alone(*command, flags=()):
    """Records a command into "run", checks that it prints what it does alone, and returns that."""
    alone = execute(*command)
    under = quern("run", "-q", "-o", "run", *flags, "--", *command)
    assert (under.returncode, under.stdout, under.stderr) == (0, alone.stdout, alone.stderr)
    return under.stdout


def record_alone(steps, **variables):
    """Runs a script with the recorder and no launcher."""
    variables = {"KOKKOS_TOOLS_LIBS": library(), "QUERN_OUTPUT": "run"} | variables
    return execute(*script(steps), env=variables)

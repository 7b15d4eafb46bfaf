# SPDX-License-Identifier: Apache-2.0
"""Every symbol binds as it would alone, and each call that reaches MPI is seen once."""
import sys
from pathlib import Path

import pytest

from harness import SANITIZE, WITH_MPI_VARIABLES, Report, execute, on_mpi, output_of, record
from mpi.jobs import PROGRAMS, each_mpi

pytestmark = pytest.mark.skipif(bool(SANITIZE), reason="Python and mpiexec have no sanitizer")

PRELUDE = f"""
import _ctypes, ctypes, os
from os import RTLD_DEEPBIND, RTLD_GLOBAL, RTLD_LOCAL
def load(name, mode=RTLD_LOCAL):
    return ctypes.CDLL(f"{PROGRAMS}/lib{{name}}.so", mode)
def run(module):
    module.main(2, (ctypes.c_char_p * 3)(b"module", b"reused", None))
"""


def record_as_alone(*command):
    alone = execute(*command)
    assert alone.returncode == 0, alone.stderr
    report = record(list(command), "--force", stdout=alone.stdout)
    report.stdout = alone.stdout
    return report


def record_python(steps, family="mpich"):
    on_mpi(family, 1)
    steps = PRELUDE + steps.replace("FAMILY", family)
    return record_as_alone(*WITH_MPI_VARIABLES, sys.executable, "-c", steps)


def calls_of(report):
    return {call["call"]: call["calls"] for call in report["mpi"]}


def test_a_process_without_mpi_has_none_of_its_names():
    steps = 'print(load("mpi_stub").weak_functions(), hasattr(ctypes.CDLL(None), "PMPI_Send"))'
    assert record_python(steps).stdout == "0 False\n"


@each_mpi
def test_a_weak_function_is_there_only_if_the_programs_mpi_has_it(family):
    steps = 'load("module_FAMILY", RTLD_GLOBAL); print(load("mpi_stub").weak_functions())'
    assert record_python(steps, family).stdout in ("10\n", "11\n")


@each_mpi
@pytest.mark.parametrize(
    "loads",
    [
        'real = load("module_FAMILY"); stub = load("mpi_stub")',
        'stub = load("mpi_stub"); real = load("module_FAMILY")',
        'real = load("module_FAMILY", RTLD_GLOBAL); stub = load("mpi_stub", RTLD_DEEPBIND)',
        'real = load("module_FAMILY"); stub = load("mpi_unknown")',
    ],
)
def test_each_caller_reaches_its_own_mpi(family, loads):
    steps = f"{loads}; print(stub.stub_sum()); run(real); print(stub.stub_sum())"
    report = record_python(steps, family)
    assert report.stdout == "54321\n54321\n" and calls_of(report)["MPI_Barrier"] == 1


@each_mpi
def test_a_module_that_binds_deeply_passes_by_a_stand_in_and_is_seen(family):
    loader = [
        "env",
        f"LD_PRELOAD={PROGRAMS}/libmpi_stub.so",
        "DEEPBIND=1",
        PROGRAMS / "module_loader",
    ]
    module = [PROGRAMS / f"libmodule_{family}.so", "collectives"]
    assert calls_of(record_as_alone(*on_mpi(family, 2), *loader, *module))["MPI_Allreduce"] == 2


def test_a_second_mpi_works_and_the_report_says_that_it_was_not_seen():
    steps = 'first = load("module_openmpi"); run(load("module_mpich")); run(first)'
    on_mpi("openmpi", 1)
    report = record_python(steps)
    assert calls_of(report)["MPI_Barrier"] == 1 and "second MPI" in report.message("mpi-unseen")


def test_a_library_may_be_unloaded_and_loaded_again():
    steps = """
for name in "mpi_unknown", "mpi_stub", "mpi_unknown", "module_mpich":
    library = load(name)
    if name != "module_mpich":
        print(library.stub_sum(), library.MPI_Init(None, None))
    _ctypes.dlclose(library._handle)
    print(f"lib{name}.so" in open("/proc/self/maps").read())
run(load("module_mpich"))"""
    report = record_python(steps)
    assert report.stdout == 3 * "54321 0\nFalse\n" + "False\n"
    assert {"MPI_Init": 2, "MPI_Barrier": 1}.items() <= calls_of(report).items()


@each_mpi
def test_a_pointer_from_dlsym_is_seen_and_still_belongs_to_mpi(family):
    steps = """
mpi = load("module_FAMILY")
file_of = load("mpi_stub").file_of
file_of.restype = ctypes.c_char_p
print(file_of(mpi.MPI_Init), mpi.MPI_Init(None, None), mpi.PMPI_Finalize())"""
    report = record_python(steps, family)
    assert "libmpi" in report.stdout and calls_of(report) == {"MPI_Init": 1, "MPI_Finalize": 1}


def test_an_mpi_of_no_known_family_is_timed_and_left_alone():
    steps = """
total = ctypes.c_int(1)
at = ctypes.byref(total)
mpi = load("mpi_unknown")
print(mpi.MPI_Init(None, None), mpi.PMPI_Init(None, None))
print(mpi.MPI_Allreduce(at, at, 20, 300, 4000, 50000), total.value)"""
    report = record_python(steps)
    assert report.stdout == "0 1\n7 54321\n"
    assert calls_of(report) == {"MPI_Init": 2, "MPI_Allreduce": 1}
    assert "mpi-unknown" in report.warnings


@each_mpi
def test_another_tool_goes_on_working_and_each_call_counts_once(family):
    preload = f"LD_PRELOAD={PROGRAMS}/libtool_{family}.so"
    program = ["env", preload, PROGRAMS / f"app_{family}", "collectives"]
    report = record_as_alone(*on_mpi(family, 2), *program)
    assert report.stdout == 2 * "the tool saw 1\n"
    assert {"MPI_Barrier": 2, "MPI_Finalize": 2}.items() <= calls_of(report).items()


def test_with_a_static_mpi_the_efficiency_is_withheld_and_the_cause_named():
    if not (PROGRAMS / "app_static").exists():
        pytest.skip("there is no static MPICH")
    report = record_as_alone(*on_mpi("mpich", 2), PROGRAMS / "app_static", "delay", "collective")
    assert report["efficiency"] is None and "linked statically" in report.message("mpi-unseen")
    assert "fficiency " not in output_of("report", "--mpi")


@pytest.mark.parametrize("way", ["flag", "variable", "file", "tune", "x"])
def test_open_mpis_own_ways_to_pass_a_variable_go_on_working(way, monkeypatch):
    *variables, mpiexec, _, _ = on_mpi("openmpi", 1)
    Path(".openmpi").mkdir()
    Path(".openmpi/mca-params.conf").write_text("mca_base_env_list=MINE=1\n" * (way == "file"))
    Path("tune").write_text("-x MINE=1\n")
    monkeypatch.setenv("HOME", str(Path.cwd()))
    flags = {
        "flag": ["--mca", "mca_base_env_list", "MINE=1"],
        "tune": ["--tune", "tune"],
        "x": ["-x", "MINE=1"],
    }.get(way, [])
    variables += ["OMPI_MCA_mca_base_env_list=MINE=1"] * (way == "variable")
    program = [PROGRAMS / "app_openmpi", "variable", "MINE"]
    record_as_alone(*variables, mpiexec, *flags, "-n", 1, *program)
    assert calls_of(Report("run"))["MPI_Finalize"] == 1

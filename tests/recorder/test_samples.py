# SPDX-License-Identifier: Apache-2.0
"""Sampling: what it finds, and that the program never notices."""
import os
import platform
import shutil
from pathlib import Path

import pytest

import harness
from harness import BUILD, SAMPLED, SANITIZE, SOURCE, Report, execute, output_of, quern
from timing import expect_near, expect_order, timed

LINES = (SOURCE / "tests/programs/sampled.cpp").read_text().splitlines()
TOUCHY = BUILD / "tests/touchy"
WITHOUT_PERF = BUILD / "tests/without_perf"
needs_true_stacks = pytest.mark.skipif(
    SANITIZE == "thread", reason="ThreadSanitizer holds signals back until its next call"
)


def line_of(text):
    (number,) = [number for number, line in enumerate(LINES, 1) if text in line]
    return number


def sample_split(*flags, program=SAMPLED, milliseconds=300):
    """The report, and each function's share by the program's own clock."""
    result = quern("run", "-o", "run", "--sample", *flags, "--", program, "split", milliseconds)
    assert result.returncode == 0, result.stderr
    truth = {name: float(time) for name, time in map(str.split, result.stdout.splitlines()[:-1])}
    return Report("run"), {name: time / sum(truth.values()) for name, time in truth.items()}


def outside(report):
    return {
        each["function"]: each
        for each in report.one("hot_spots", kind="outside-kokkos")["functions"]
    }


def stacks_of(report):
    return [
        (stack, [report["frames"][index]["function"] for index in stack["frames"]])
        for stack in report["stacks"]
    ]


@needs_true_stacks
@timed
def test_optimised_code_has_its_shares():
    report, truth = sample_split("--sample-hz=2000", milliseconds=1500)
    found, whole = outside(report), report["sampling"]["cpu_s"]
    expect_near(whole, 1.5, rel=0.2)
    assert report["sampling"]["partial"] < 10
    expect_near({name: found[name]["cpu_s"] / whole for name in truth}, truth, abs=0.07)


@needs_true_stacks
def test_optimised_code_has_its_lines_and_callers():
    report, _ = sample_split("--sample-hz=2000", milliseconds=500)
    found = outside(report)
    assert report["sampling"]["partial"] < 10
    assert found["split::inlined"]["line"] == line_of("void inlined(")
    assert "memset" in found["split::in_library"]["callee"]
    stack, names = max(
        (each for each in stacks_of(report) if each[1][-1] == "split::inlined"),
        key=lambda each: each[0]["samples"],
    )
    assert names == ["main", "split::run", "split::run::lambda", "split::host", "split::inlined"]
    assert stack["id"] == report.one("regions", name="work")["id"]
    assert "split::large" in output_of("report", "run", "--samples")


@needs_true_stacks
def test_a_run_keeps_its_names_when_the_program_has_gone():
    program = Path(shutil.copy(SAMPLED, "app")).resolve()
    before = outside(sample_split(program=program)[0])
    program.unlink()
    os.rename("run", "elsewhere")
    assert outside(Report("elsewhere")) == before and "split::large" in before


@needs_true_stacks
def test_a_rebuilt_program_lends_no_names_to_an_old_run():
    program = Path(shutil.copy(SAMPLED, "app")).resolve()
    variables = {"QUERN_SAMPLE": "1", "QUERN_OUTPUT": "run", "KOKKOS_TOOLS_LIBS": harness.library()}
    assert execute(program, "split", 200, env=variables).returncode == 0
    shutil.copy(harness.SCRIPTED, program)
    report = Report("run")
    assert str(program) in report.message("no-symbols")
    assert next(iter(outside(report))).startswith("app+0x")


@needs_true_stacks
@pytest.mark.parametrize(
    "flag, function", [("--strip-debug", "split::large"), ("--strip-all", "app+0x")]
)
def test_a_stripped_program_has_what_is_left(flag, function):
    assert execute("strip", flag, "-o", "app", SAMPLED).returncode == 0
    report, _ = sample_split(program=Path("app").resolve())
    assert any(name.startswith(function) for name in outside(report))
    assert report["sampling"]["partial"] < 3
    assert "build with -g" in output_of("report", "run", "--samples").replace("\n ", "")


@pytest.mark.skipif(SANITIZE != "", reason="sanitizers' own locks do not survive fork")
@pytest.mark.parametrize("rate", ["--sample", "--sample-hz=10000"])
def test_no_call_fails_among_allocations_libraries_exceptions_forks_and_waits(rate):
    report = harness.record([SAMPLED, "stress", 1.5], rate)
    callers = {name for _, names in stacks_of(report) for name in names}
    assert {"allocate", "load", "throw_and_catch", "start_process"} <= callers


@pytest.mark.skipif(SANITIZE != "", reason="sanitizers' own locks do not survive fork")
def test_no_call_fails_in_kernels_that_are_being_explained():
    report = harness.record([SAMPLED, "stress-kernels", 1], "--explain", "--sample-hz=10000")
    assert report.one("kernels", label="kernel")["explain"]["samples"] > 0


def test_threads_may_allocate_while_their_kernels_are_being_explained(record):
    steps = "allocate Host x$i 0x10$i00 64; for work 200000; deallocate Host x$i 0x10$i00 64"
    report = record(f"init; threads 2 {{; {steps}; }}; finalize", "--explain")
    assert report.one("kernels", label="work")["explain"]["views"] == []


@needs_true_stacks
def test_a_deep_stack_keeps_its_innermost_frames():
    report = harness.record([SAMPLED, "deep"], "--sample")
    assert next(iter(outside(report))) == "split::large" and report["sampling"]["partial"] > 0


# Only AArch64 has frames whose size depends on the processor.
AWKWARD = {"clock": "read_clock", "stubs": "call_through_stubs", "handler": "handle_signal"}
if "sve" in Path("/proc/cpuinfo").read_text().split():
    AWKWARD["vectors"] = "keep_vectors"


@pytest.mark.skipif(SANITIZE != "", reason="a sanitizer puts its own functions in the way")
@pytest.mark.parametrize("mode", AWKWARD)
def test_a_stack_is_whole_where_a_caller_is_hard_to_find(mode):
    report = harness.record([SAMPLED, mode], "--sample-hz=1000")
    callers = ["main", "awkward::repeat", f"awkward::{AWKWARD[mode]}"]
    whole = sum(stack["samples"] for stack, names in stacks_of(report) if names[:3] == callers)
    assert whole > 4 * report["sampling"]["partial"]


if platform.machine() == "aarch64":

    def test_a_stack_is_whole_though_the_programs_entry_has_no_table():
        entry = """.globl _start; _start: mov x29, 0; mov x5, x0; ldr x1, [sp]; add x2, sp, 8
        mov x6, sp; adr x0, main; mov x3, 0; mov x4, 0; bl __libc_start_main"""
        Path("entry.s").write_text(entry + "\n")
        main = "long clock(void); int main(void) { while (clock() < 600000) {} return 0; }"
        Path("main.c").write_text(main)
        harness.succeed("gcc", "-nostartfiles", "entry.s", "main.c", "-o", "old")
        sampling = harness.record(["./old"], "--sample-from=start", "--sample-hz=1000", stdout="")[
            "sampling"
        ]
        assert sampling["samples"] > 4 * sampling["partial"]


@pytest.mark.parametrize(
    "mode, warning", [("own-signal", "sampling-displaced"), ("blocked", "threads-not-sampled")]
)
def test_a_program_that_keeps_the_signal_to_itself_is_left_alone(mode, warning):
    report = harness.record([SAMPLED, mode], "--sample")
    assert report["sampling"]["samples"] == 0 and warning in report.warnings


@pytest.mark.parametrize("flags", [["--sample"], ["--sample-hz=2000", "--trace-threads"]])
@pytest.mark.parametrize(
    "mode, warnings",
    [
        ("cancel", []),
        ("dlerror", []),
        ("handler", ["sampling-displaced"]),
        ("signalfd", ["sampling-displaced"]),
        ("masks", ["threads-not-sampled"]),
    ],
)
def test_a_touchy_program_is_not_upset(mode, warnings, flags):
    report = harness.record([TOUCHY, mode], *flags)
    assert [
        each for each in report.warnings if "sampl" in each and each != "sample-rate"
    ] == warnings


@needs_true_stacks
def test_a_signal_that_the_program_ignores_ends_no_wait_during_a_sample():
    assert execute(TOUCHY, "ignored").stdout == "done\n"
    assert harness.record([TOUCHY, "ignored"], "--sample-hz=5000")["sampling"]["samples"] > 0


@pytest.mark.skipif(SANITIZE != "", reason="a sanitizer needs more stack than the fibres have")
@pytest.mark.parametrize("flags", [["--sample"], ["--sample-hz=2000", "--trace-threads"]])
@pytest.mark.parametrize("mode", ["fibres", "signal-stacks"])
def test_a_sample_needs_no_room_on_the_programs_stacks(mode, flags):
    assert execute(TOUCHY, mode).stdout == "done\n"
    assert harness.record([TOUCHY, mode], *flags)["sampling"]["samples"] > 0


@needs_true_stacks
def test_a_plugin_may_wait_for_a_thread_as_it_loads_and_be_rewritten_afterwards():
    plugins = [BUILD / f"tests/libplugin_{padding}.so" for padding in (1000000, 1)]
    report = harness.record([TOUCHY, "plugins", *plugins], "--sample", "--trace-threads")
    assert any({"load_plugins", "run_plugin"} <= set(names) for _, names in stacks_of(report))


@timed
def test_samples_sit_under_their_own_threads_calls(record):
    report = record(
        "init; push outer; for first 100000; threads 2 {; push own$i; spin 100000; pop; }; pop;"
        "sleep 200000; finalize",
        "--sample",
    )
    labels = {node["id"]: node["label"] for node in report["tree"]}
    assert {"first", "own0", "own1"} <= {labels.get(stack["id"]) for stack in report["stacks"]}
    expect_order(report["sampling"]["cpu_s"], 0.4)


def test_a_killed_program_keeps_its_samples(record):
    report = record("init; for k 300000; sleep 200000; raise 9", "--sample", status=-9, stdout="")
    assert report.one("hot_spots", label="k")["samples"] > 5


@pytest.mark.skipif(SANITIZE == "thread", reason="it allows no new thread in a forked child")
def test_a_forked_child_is_sampled_as_a_process_of_its_own():
    report = harness.record("init; fork {; for child 100000; }; for parent 100000", "--sample")
    assert {"child", "parent"} <= {spot["label"] for spot in report["hot_spots"]}


@needs_true_stacks
def test_a_program_with_no_events_can_be_sampled_from_its_start():
    report = harness.record("spin 200000", "--sample-from=start")
    assert "spin_until" in outside(report)


def test_where_perf_events_are_forbidden_a_timer_samples_and_the_report_says_so():
    flags = ["--sample-hz=5000", "--counters"]
    program = [WITHOUT_PERF, *harness.script("init; for k 200000; finalize")]
    report = harness.record(program, *flags)
    assert report.one("hot_spots", label="k")["samples"] > 5 and report["sampling"]["hz"] <= 1000
    assert "forbids perf_event_open" in report.message("sample-rate")
    assert "forbids perf_event_open" in report.message("no-counters")


def counted(steps):
    report = harness.record(steps, "--counters")
    if "no-counters" in report.warnings:
        pytest.skip("there are no counters: " + report.message("no-counters"))
    return report


@timed
def test_counters_go_to_the_kernel_that_ran():
    report = counted(
        "init; repeat 2 {; for busy 50000; spin 50000; begin for idle; sleep 50000; end for idle; }"
    )
    busy, idle = (report.one("kernels", label=label) for label in ("busy", "idle"))
    expect_order(0.01, busy["counters"]["cpu_ns"] / 1e9, 1.05 * busy["total_s"])
    expect_order(idle["counters"]["cpu_ns"] / 1e9, 0.01)
    lacks_hardware = "no-hardware-counters" in report.warnings
    assert (busy["counters"].get("instructions") is None) == lacks_hardware
    assert "page faults" in output_of("report", "run", "--counters")


def test_a_program_may_close_the_counters_descriptors():
    report = counted("init; for a 1000; close-descriptors 20000; for b 1000; finalize")
    assert "counters-closed" in report.warnings and report.calls("kernels") == {"a": 1, "b": 1}


def test_counters_start_once_the_program_has_descriptors_again():
    report = counted("init; without-descriptors {; for a 1000; }; for b 1000; finalize")
    assert "counters-closed" in report.warnings
    assert report.one("kernels", label="b")["counters"]["cpu_ns"] > 0

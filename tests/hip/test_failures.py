# SPDX-License-Identifier: Apache-2.0
"""Each way in which tracing on ROCm can fail leaves the program unharmed, and is named."""
import json
import shutil
import signal
from pathlib import Path

import pytest

from harness import QUERN, Report, execute, library, quern, record, record_alone, script
from hip.rocm import DEBIAN, ROCM6, ROCM7, STAND_INS, launch, start

TRACE = "--gpu=trace"
OTHER_TOOL = STAND_INS / "tools/libother.so"
WORK = f"{launch('k', 2)} fake wait; finalize"


def fallback_of(report):
    fenced = report.one("kernels", label="k", fenced=True)
    assert fenced["total_s"] >= 0.002
    return report.message("device-fallback")


def fallback_with(rocm=ROCM6, *variables):
    flags = [each for variable in variables for each in ("-e", variable)]
    report = record(start(rocm) + WORK, TRACE, *flags)
    assert report["device_work"] == [] and report.calls("kernels") == {"k": 1}
    return fallback_of(report)


def rocm_without_its_sdk(rocm):
    copy = Path(shutil.copytree(rocm, "rocm")).resolve()
    for file in copy.glob("librocprofiler-sdk.*"):
        file.unlink()
    return copy


def test_a_hip_that_registers_with_nothing():
    assert "built without rocprofiler-register" in fallback_with(DEBIAN)


def test_a_recorder_that_is_loaded_after_hip_has_started():
    steps = start().replace("init;", f"tool {library()}; init;") + WORK
    result = record_alone(steps, KOKKOS_TOOLS_LIBS="", QUERN_GPU="trace")
    assert (result.returncode, result.stdout) == (0, "done\n")
    assert "use quern run" in fallback_of(Report("run"))


def test_a_missing_sdk_which_aborts_a_program_that_names_a_tool():
    rocm = rocm_without_its_sdk(ROCM7)
    named = execute(*script(start(rocm)), env={"ROCP_TOOL_LIBRARIES": str(OTHER_TOOL)})
    assert named.returncode == -signal.SIGABRT
    assert "librocprofiler-sdk.so.1: cannot open" in fallback_with(rocm)


def test_a_missing_module():
    shutil.copytree(Path(library()).parent, "lib/quern", symlinks=True)
    Path("lib/quern/libquern-hip.so").unlink()
    recorder = str(Path("lib/quern/libquern.so").resolve())
    result = record_alone(
        start(ROCM7) + WORK, KOKKOS_TOOLS_LIBS=recorder, LD_PRELOAD=recorder, QUERN_GPU="trace"
    )
    assert (result.returncode, result.stdout) == (0, "done\n")
    assert "this quern has no libquern-hip.so" in fallback_of(Report("run"))


def test_no_child_inherits_the_list_of_tools():
    result = quern("run", "-q", "-o", "run", TRACE, "--", "env")
    assert "QUERN_GPU=trace" in result.stdout and "ROCP_TOOL" not in result.stdout


def test_the_sdk_of_another_rocm_is_not_loaded():
    rocm = rocm_without_its_sdk(ROCM6)
    shutil.copy(ROCM7 / "librocprofiler-sdk.so.1", rocm / "librocprofiler-sdk.so")
    assert "the rocprofiler-sdk of ROCm 6 could not be loaded" in fallback_with(rocm)


@pytest.mark.parametrize(
    "variable, cause",
    [
        ("FAKE_SDK_VERSION=200", "rocprofiler-sdk 2.0.0 at"),
        ("FAKE_SDK_VERSION=3", "is not one that quern knows for HIP 6"),
        ("FAKE_SDK_REFUSES=1", "refused to make a context (configuration is locked)"),
        ("ROCPROFILER_REGISTER_ENABLED=0", "ROCPROFILER_REGISTER_ENABLED"),
        (
            f"ROCPROFILER_REGISTER_LIBRARY={DEBIAN}/libamdhip64.so",
            "lacks rocprofiler_set_api_table",
        ),
        ("FAKE_HIP_MEMORY=none", "could not be checked: hipMalloc gave error 2"),
        ("FAKE_HIP_RECORDS=withheld", "gave records for 0 of the 32 launches"),
        ("FAKE_HIP_RECORDS=short", "µs between fences"),
        ("FAKE_HIP_RECORDS=long", "µs between fences"),
        ("FAKE_HIP_RECORDS=shifted", "µs outside its fences"),
    ],
    ids=lambda text: text[:30],
)
def test_an_sdk_that_is_unknown_refuses_or_fails_the_check(variable, cause):
    assert cause in fallback_with(ROCM6, variable)


@pytest.mark.parametrize("listed", ["{0}", "{0}:", "{0}:/missing/and/ignored.so"])
def test_the_users_tools_keep_their_turn_and_their_fate(listed):
    variable = "ROCP_TOOL_LIBRARIES=" + listed.format(OTHER_TOOL)
    stdout = "another tool, in turn 0\ndone\n"
    report = record(start(ROCM7) + WORK, TRACE, "-e", variable, stdout=stdout)
    assert report.warnings == {} and not report.one("kernels", label="k")["fenced"]


def test_a_tool_in_the_program_itself_is_left_alone():
    stdout = "another tool, in turn 0\ndone\n"
    report = record(f"load {OTHER_TOOL}; {start()} {WORK}", TRACE, stdout=stdout)
    assert "libother.so is a tool of rocprofiler-sdk too" in fallback_of(report)


def test_an_sdk_that_shuts_down_early_is_not_called_again():
    traced = f"repeat 3 {{; {launch('k', 2)} }}; fake wait; sleep 100000;"
    report = record(f"{start()} {traced} fake shut-down-sdk; {WORK}", TRACE)
    assert "was shut down before" in report.message("device-fallback")
    assert report.one("device_work", owner="k")["calls"] == 3
    assert report.one("kernels", label="k")["device_s"] >= 0.999 * 4 * 0.002


def test_records_that_stop_coming():
    lost = f"fake spoil withheld; repeat 3 {{; {launch('k', 2)} }}; fake wait; sleep 3500000;"
    report = record(f"{start()} {launch('k', 2)} {lost} {WORK}", TRACE)
    assert "stopped giving records" in fallback_of(report)
    assert report.warnings["device-records-dropped"] == 3


def test_an_exit_without_finalize_keeps_the_work():
    report = record(f"{start()} {launch('k', 50)}", TRACE)
    assert report.one("device_work", owner="k")["calls"] == 1
    assert "device-fallback" not in report.warnings


def doctor(**variables):
    result = execute(QUERN, "doctor", "--gpu", "--json", env={"ROCM_PATH": "/none"} | variables)
    findings = json.loads(result.stdout)["findings"]
    assert result.returncode == any(each["level"] == "problem" for each in findings)
    return {each["code"]: (each["level"], each["message"]) for each in findings}


def test_the_doctor_compares_kernels_of_known_length():
    found = doctor(LD_LIBRARY_PATH=str(ROCM6))
    assert found["gpu-runtime"][1].startswith("Stand-in MI250X, with HIP 6.2")
    assert found["gpu-records"] == (
        "ok",
        "The tracer times them 100 µs as 102 µs, 1 ms as 1.00 ms, 10 ms as 10.0 ms. "
        "It finds 27 of 27 launches, and 16.0 MiB of a copy of 16.0 MiB.",
    )
    assert {"gpu-fences", "gpu-tracer", "gpu-cost"} <= found.keys() and not list(Path().iterdir())


def test_the_doctor_finds_withheld_records():
    found = doctor(LD_LIBRARY_PATH=str(ROCM6), FAKE_HIP_RECORDS="withheld")
    assert found["gpu-tracer"][0] == "problem" and "0 of the 32" in found["gpu-tracer"][1]


@pytest.mark.skipif(Path("/dev/nvidiactl").exists(), reason="this machine has a GPU")
def test_the_doctor_says_why_it_found_no_gpu():
    level, message = doctor()["gpu-runtime"]
    assert level == "problem" and message.startswith("No kernel could be run on a GPU")

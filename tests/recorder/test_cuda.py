# SPDX-License-Identifier: Apache-2.0
"""The CUDA module against a stand-in for CUPTI: see programs/fake_cuda.cpp for its steps."""
import pytest

import harness
from harness import CUDA, Report, launch, output_of, quern, script
from timing import expect_near, timed

FAKE, FLAGS, START = harness.FAKE_CUDA, harness.FAKE_FLAGS, harness.FAKE_START
MS = 1e-3
pytestmark = harness.needs_fake_cuda


def owners(report):
    return {(work["owner"], work["name"]): work["calls"] for work in report["device_work"]}


def test_work_goes_to_the_region_that_launched_it_and_the_other_waits(record):
    report = record(
        f"{START} push A; {launch('k', 1, 200, 250)} pop; push B; begin fence wait; "
        "fake enter cuCtxSynchronize_v2 2;"
        "fake at 250000; fake leave; end fence wait; pop; print-fences; finalize",
        *FLAGS,
        stdout="0 fences\ndone\n",
    )
    kernel = report.one("kernels", label="k")
    assert not kernel["fenced"] and kernel["device_s"] == pytest.approx(50 * MS)
    assert report.warnings == {}
    assert [report.one("regions", name=name)["device_s"] for name in "AB"] == pytest.approx(
        [50 * MS, 0]
    )
    assert report.calls("device_calls") == {"cuLaunchKernel": 1, "cuCtxSynchronize_v2": 1}
    (work,) = report["device_work"]
    assert (work["grid"], work["block"]) == ([80, 1, 1], [128, 1, 1])
    assert (work["registers"], work["shared_bytes"]) == (32, 1024)
    time = report["time"]
    assert sum(
        time[f"{part}_s"] for part in ("kernels", "copies", "fences", "device_calls", "outside")
    ) == pytest.approx(time["total_s"])


def test_overlapping_streams_share_their_time():
    report = harness.record(
        f"{START} {launch('a', 1, 200, 300, 1)} {launch('b', 2, 240, 300, 2)} "
        f"{launch('c', 3, 200, 300, 1001)} finalize",
        *FLAGS,
    )
    first, second = report["gpus"]
    assert (first["name"], first["busy_s"], first["overlapped_s"]) == (
        "Fake 0",
        pytest.approx(0.1),
        pytest.approx(0.06),
    )
    assert (second["busy_s"], second["overlapped_s"]) == (pytest.approx(0.1), 0)
    assert [
        report.one("kernels", label=label)["device_charged_s"] for label in "abc"
    ] == pytest.approx([0.07, 0.03, 0.1])


@timed
def test_idle_time_is_blamed_on_where_the_host_was():
    report = harness.record(
        f"{START} {launch('a', 1, 200, 300)} push think; fake at 420000; pop; "
        f"{launch('b', 2, 420, 421)} finalize",
        *FLAGS,
    )
    think = report.one("regions", name="think")
    idle_s = report.one("device_idle", id=think["id"])["total_s"]
    is_on_time = expect_near(idle_s, think["total_s"] - 0.1, abs=0.1 * think["total_s"])
    assert (
        sum(cause["total_s"] for cause in report["device_idle"])
        <= report["gpus"][0]["wall_s"] - 0.1
    )
    if is_on_time:
        assert "GPU idle during: the code of think" in report.screen


def test_what_an_empty_kernel_takes_is_left_out_of_times_but_not_of_shares():
    report = harness.record(
        f"{START} metadata quern.empty_kernel_ns 1000; {launch('k', 1, 200, 200.003)} finalize",
        *FLAGS,
    )
    kernel = report.one("kernels", label="k")
    assert [kernel[f"device{part}_s"] for part in ("", "_median", "_charged")] == pytest.approx(
        [2e-6, 2e-6, 3e-6], abs=2e-9
    )


@pytest.mark.parametrize("clock", ["auto", "monotonic"])
def test_threads_keep_their_work_apart(clock):
    steps = "".join(
        f"begin for t$i {CUDA}; fake call cuLaunchKernel 1{n}$i; "
        f"fake kernel 1{n}$i $i {200000 + n} {200001 + n} _Z1kv; end for t$i;"
        for n in range(300)
    )
    report = harness.record(
        f"{START} threads 4 {{; push r; {steps} pop; }}; finalize",
        "--cupti",
        FAKE,
        f"--clock={clock}",
    )
    assert owners(report) == {(f"t{thread}", "k"): 300 for thread in range(4)}


def test_work_of_an_unseen_launch_is_kept_and_dropped_records_are_counted():
    report = harness.record(
        f"{START} fake kernel 99 7 200000 201000 stray; fake drop 5; finalize", *FLAGS
    )
    assert owners(report) == {(None, "stray"): 1} and report.warnings == {
        "device-records-dropped": 5
    }


def test_a_killed_process_has_the_work_that_had_finished(record):
    seen = harness.word(
        f"until {harness.QUERN} report run --json | grep -q body; do sleep 0.02; done"
    )
    report = record(
        f"{START} {launch('k', 1, 1, 2)} shell {seen}; raise 9", *FLAGS, status=-9, stdout=""
    )
    assert report.one("kernels", label="k")["device_s"] == pytest.approx(MS)


def test_an_exit_does_not_wait_for_a_kernel_that_never_ends():
    report = harness.record(
        f"{START} {launch('k', 1, 1, 2)} {launch('endless', 2, 2, 10**9)} exit 3",
        *FLAGS,
        status=3,
        stdout="",
    )
    assert owners(report) == {("k", "body"): 1} and report.warnings["device-work-unfinished"] == 1


def test_a_forked_child_leaves_the_tracer_alone():
    report = harness.record(
        f"{START} {launch('k', 1, 1, 2)} fork {{; for host; }}; finalize", *FLAGS
    )
    assert owners(report) == {("k", "body"): 1} and report.calls("kernels")["host"] == 1


@pytest.mark.parametrize(
    "load, flags, reason",
    [
        ("", FLAGS, "has not loaded the CUDA driver"),
        (f"load {FAKE};", ["--cupti=/absent/libcupti.so"], "/absent/libcupti.so"),
        (f"load {FAKE};", ["--cupti=libm.so.6"], "lacks cupti"),
        (f"load {FAKE};", [*FLAGS, "-e", "FAKE_CUPTI_REFUSES=subscribe"], "already uses CUPTI"),
        (f"load {FAKE};", [*FLAGS, "-e", "FAKE_CUPTI_REFUSES=enable"], "INSUFFICIENT_PRIVILEGES"),
        (f"load {FAKE};", [*FLAGS, "--gpu=fence"], None),
    ],
)
def test_without_a_tracer_kernels_are_fenced_and_the_report_says_why(load, flags, reason):
    report = harness.record(f"{load} init; launch k 5000 {CUDA}; finalize", *flags)
    kernel = report.one("kernels", label="k")
    assert kernel["fenced"] and kernel["total_s"] >= 0.00499 and kernel["device_s"] is None
    if reason:
        assert reason in report.message("device-fallback")
    else:
        assert report.warnings == {}


def test_a_host_program_never_loads_the_module():
    result = quern(
        "run",
        "--",
        *script("init; for k; shell grep%20-c%20quern-cuda%20/proc/$PPID/maps||true; finalize"),
    )
    assert result.stdout == "0\ndone\n"


@pytest.mark.parametrize("delay_us", [0, 60000])
def test_activity_recorded_on_an_h100_goes_to_what_launched_it(delay_us):
    """The transcript is of gpu_app's "kinds", whose source has these counts."""
    transcript = harness.H100_TRANSCRIPT.read_text()
    slow_start = START.replace("init;", f"sleep {delay_us}; init;")
    report = harness.record(f"{slow_start} {transcript} finalize", *FLAGS)
    work = [
        line.split()
        for line in transcript.splitlines()
        if line.startswith(("fake kernel", "fake copy", "fake fill"))
    ]
    assert (
        sum(each["calls"] for each in report["device_work"]) == len(work) and report.warnings == {}
    )
    assert report["gpus"][0]["busy_s"] == pytest.approx(
        sum(float(w[5]) - float(w[4]) for w in work) * 1e-6, rel=1e-4
    )

    def launches(owner, kind):
        return sum(
            w["calls"]
            for w in report["device_work"]
            if (w["owner"], w["kind"]) == (owner, f"device-{kind}")
        )

    assert [
        launches("prefix", "kernel"),
        launches("prefix", "copy"),
        launches("sum", "kernel"),
    ] == [6, 3, 3]
    assert [launches("large functor", "kernel"), launches("large functor", "copy")] == [3, 3]
    assert launches(report.one("kernels", view="x")["label"], "fill") == 1
    expected = {("graph", "Relax"): 5, ("graph", "Spin"): 5, ("transform", "vector_fft"): 4}
    assert expected.items() <= owners(report).items()
    assert report.one("kernels", label="long")["device_s"] == pytest.approx(50 * MS, rel=1e-3)

    copy = report.one("copies", to="pinned")
    text = output_of("report", "--gpu", "--copies", "--kernels", "--tree")
    assert text.count(f"24.0 MiB  {copy['bytes'] / copy['device_s'] / 1e9:.1f} GB/s") >= 2
    assert Report("--region=graph").calls("kernels").keys() == {
        w["label"] for w in report["device_work"] if w["owner"] == "graph"
    }


def test_calls_whose_work_never_ran_do_not_lower_the_median():
    queued = "".join(launch("k", number, 10**8, 10**9) for number in range(2, 10))
    report = harness.record(f"{START} {launch('k', 1, 1, 31)} {queued} finalize", *FLAGS)
    assert report.one("kernels", label="k")["device_median_s"] == pytest.approx(30 * MS)


def test_a_long_kernel_shares_with_one_that_was_collected_before_it():
    steps = f"{launch('long', 1, 100, 990, 1)} {launch('short', 2, 100, 500, 2)} sleep 790000;"
    report = harness.record(f"{START} {steps} finalize", *FLAGS)
    shares = [report.one("kernels", label=label)["device_charged_s"] for label in ("long", "short")]
    assert shares == pytest.approx([0.69, 0.2])
    assert [s["overlapped_s"] for s in report["gpus"][0]["streams"]] == pytest.approx([0.4, 0.4])

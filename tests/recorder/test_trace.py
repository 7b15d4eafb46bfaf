# SPDX-License-Identifier: Apache-2.0
"""What `quern run --trace` keeps, as the events table shows it."""
import random
import shutil
from collections import Counter
from pathlib import Path

import pytest

import harness
from harness import FAKE_FLAGS, FAKE_START, Report, launch, quern, record_alone, table, word
from timing import expect_near, expect_order, timed

CHUNKS = {"mapped": 25_000, "snapshot": 70_000}  # kernels that fill more than one
STEPS = "init; push run; repeat 9 {; push step; for k$i; pop; }; pop; finalize"


def events(run="run"):
    """Those of the program, in the order of their starts."""
    rows = [row for row in table("events", run) if row["kind"] != "quern"]
    return sorted(rows, key=lambda row: (row["start_ns"], -row["duration_ns"]))


def names(rows=None):
    return [row["name"] for row in (events() if rows is None else rows)]


def cuts(rows):
    return {row["name"]: row["cut"] for row in rows if row["cut"]}


def end_of(row):
    return row["start_ns"] + row["duration_ns"]


def assert_agrees_with_the_profile(report):
    calls, nanoseconds = Counter(), Counter()
    for row in events():
        calls[row["node"]] += 1
        nanoseconds[row["node"]] += row["duration_ns"]
    for node in report["tree"]:
        if node["kind"] != "allocation":
            assert calls[node["id"]] == node["calls"] + node["unfinished"], node
            assert nanoseconds[node["id"]] == pytest.approx(
                node["total_s"] * 1e9, abs=calls[node["id"]] + 1
            )


def test_without_the_flag_there_is_no_trace():
    def is_traced(*flags):
        return harness.record(STEPS, "--force", *flags)["processes"][0]["traced"]

    assert not is_traced()
    assert not is_traced("-e", "QUERN_TRACE=0", "-e", "QUERN_TRACE_MIB=1")
    assert is_traced("-e", "QUERN_TRACE=0", "--trace-mib=1")


@pytest.mark.parametrize("clock", ["auto", "monotonic"])
def test_every_kind_of_event_is_kept_in_order(record, clock):
    report = record(
        "init; create s; allocate Host x 1 800; push r; for f 100; reduce d; scan p; fence w;"
        "copy Host x Cuda y 640 50; start s; mark m; counter c -2.5; stop s; sync dual host;"
        "allocate Host z 2 200; deallocate Host x 1 800; pop; finalize",
        "--trace",
        f"--clock={clock}",
    )
    assert [(row["kind"], row["name"], row["bytes"]) for row in events()] == [
        ("allocation", 'allocate "x" in Host', 800),
        ("region", "r", None),
        ("for", "f", None),
        ("reduce", "d", None),
        ("scan", "p", None),
        ("fence", "w", None),
        ("copy", 'copy "x" to "y" (Host to Cuda)', 640),
        ("section", "s", None),
        ("mark", "m", None),
        ("dual-view-sync", 'sync DualView "dual" to the host', None),
        ("allocation", 'allocate "z" in Host', 200),
        ("free", 'free "x" in Host', 800),
    ]
    assert [(row["track"], row["value"]) for row in table("levels")] == [
        ("Host memory", 800),
        ("c", -2.5),
        ("Host memory", 1000),
        ("Host memory", 200),
    ]
    assert_agrees_with_the_profile(report)
    assert "Next: quern export run --format perfetto" in report.screen


def test_random_calls_on_threads_and_across_chunks_agree_with_the_profile(record, storage):
    chance = random.Random(5)
    steps, depth = [], 0
    for _ in range(200):
        label = f"{chance.randrange(6)}" + "-long" * chance.choice([0, 0, 9])
        step = chance.choice([f"push r{label}", "pop", "pop", f"for k{label}", f"mark m{label}"])
        if step != "pop" or depth > 0:
            depth += {"pu": 1, "po": -1}.get(step[:2], 0)
            steps.append(step)
    body = f"repeat {CHUNKS[storage] // 100} {{; {';'.join(steps)}; {'pop;' * depth} }};"
    report = record(f"init; threads 2 {{; {body} }}; finalize", "--trace")
    assert_agrees_with_the_profile(report)
    assert len(list(Path("run").glob("*.qtrace"))) == 1 and cuts(events()) == {}


@timed
def test_a_kill_closes_open_calls_at_the_cut_and_marks_them(record, storage):
    report = record(
        f"init; create s; start s; push outer; repeat {CHUNKS[storage]} {{; for k; }};"
        "begin for last; sleep 20000; raise 9",
        "--trace",
        "--snapshot-ms=3600000",
        status=-9,
        stdout="",
    )
    assert_agrees_with_the_profile(report)
    rows = [row for row in table("events") if row["cut"] or "recording ends" in row["name"]]
    assert cuts(rows) == dict.fromkeys(["last", "outer", "s"], "unfinished") and len(rows) == 4
    end_ns = report["processes"][0]["wall_s"] * 1e9
    expect_near([end_of(row) for row in rows], [end_ns] * 4, abs=1)


def test_a_trace_that_is_ahead_of_the_last_snapshot_keeps_the_calls_that_it_can_name():
    keep = word("until grep -q known run/*.qprof; do sleep 0.01; done; cat run/*.qprof > early")
    record_alone(
        f"init; for known; shell {keep}; repeat 70000 {{; push new; for k; pop; for known; }}",
        QUERN_TRACE="1",
        QUERN_STORAGE="snapshot",
        QUERN_SNAPSHOT_MS="5",
    )
    shutil.copy("early", next(Path("run").glob("*.qprof")))
    found = Counter(names())
    assert found.keys() == {"known"} and found["known"] > 10_000


def test_a_snapshot_traces_every_call_that_it_counts():
    """The kernels go on while it is taken, and fill no chunk. The mark puts the chunk first."""
    keep = word(
        "until grep -q busy run/*.qprof; do sleep 0.01; done;"
        "for n in 1 2 3 4 5 6 7 8 9; do sleep 0.005; cat run/*.qprof > snapshot$n; done"
    )
    record_alone(
        f"init; threads 2 {{; only 0 {{; mark m; repeat 30000 {{; for busy 5; }}; }};"
        f"only 1 {{; shell {keep}; }}; }}",
        QUERN_TRACE="1",
        QUERN_STORAGE="snapshot",
        QUERN_SNAPSHOT_MS="5",
    )
    for number in range(1, 10):
        shutil.copy(f"snapshot{number}", next(Path("run").glob("*.qprof")))
        assert names().count("busy") >= Report("run").calls("kernels")["busy"] > 0


def test_a_call_that_outlasts_the_one_around_it_is_cut_there():
    harness.record("init; push r; begin for k; pop; for next; end for k; finalize", "--trace")
    region, kernel, after = events()
    assert end_of(kernel) == end_of(region) <= after["start_ns"]
    assert cuts([region, kernel, after]) == {"k": "outlasted the call around it"}


def test_sections_that_overlap_get_rows_of_their_own():
    harness.record(
        "init; create a; create b; start a; start b; stop a; stop b; start b; stop b; finalize",
        "--trace",
    )
    assert [row["track"] for row in events()] == ["sections", "sections (2)", "sections"]


def test_at_its_limit_the_trace_stops_and_the_profile_goes_on(record):
    report = record(
        "init; push r; repeat 3000 {; repeat 40 {; counter c 0.1; }; for k; }; pop;"
        "threads 1 {; for late; }; finalize",
        "--trace-mib=1",
    )
    assert report.calls("kernels") == {"k": 3000, "late": 1} and report["complete"]
    assert "--trace-mib" in report.message("trace-stopped")
    assert next(Path("run").glob("*.qtrace")).stat().st_size == 1 << 20
    rows = events()
    assert 1000 < names(rows).count("k") < 3000 and "late" not in names(rows)
    assert cuts(rows) == {"r": "outlasted the trace"}


@pytest.mark.parametrize("flags", [["--trace-last=1h", "--trace-mib=1"], ["--trace-last=1ms"]])
def test_a_ring_keeps_the_end(record, flags):
    report = record(
        "init; allocate Host x 1 64; for first; push r;"
        "repeat 200 {; repeat 1000 {; counter c 0.1; }; for k$i; };"
        "begin for last; raise 9",
        *flags,
        status=-9,
        stdout="",
    )
    assert "trace-stopped" not in report.warnings
    assert len(flags) == 1 or "trace-ring-short" in report.warnings
    assert "(the trace picks up here)" in names(table("events"))
    assert [row["value"] for row in table("levels") if row["track"] != "c"] == [64]
    assert next(Path("run").glob("*.qtrace")).stat().st_size <= 1 << 20
    outer, *kernels, last = rows = events()
    assert 3 < len(kernels) < 200
    assert names(kernels) == [f"k{number}" for number in range(200 - len(kernels), 200)]
    assert cuts(rows) == {"r": "began before the trace; unfinished", "last": "unfinished"}
    assert outer["start_ns"] <= kernels[0]["start_ns"] and end_of(outer) == end_of(last)


def test_the_calls_that_a_limit_left_out_are_counted():
    steps = "init; threads 3 {; repeat 150000 {; for k; }; }; finalize"
    report = harness.record(steps, "--trace-mib=1")
    lacking = report.warnings["trace-stopped"]
    found = Counter(row["name"] for row in table("events"))
    assert report.calls("kernels") == {"k": 450_000} and lacking > 100_000
    assert found["k"] + lacking == pytest.approx(450_000, rel=0.1)  # threads race with the count
    assert found[f"(the trace stops here, {lacking} calls before the end)"] >= 1


def test_a_ring_keeps_all_that_is_young_enough():
    report = harness.record("init; repeat 40000 {; for k; }; finalize", "--trace-last=1h")
    assert_agrees_with_the_profile(report)


@pytest.mark.parametrize(
    "window, kernels, cut",
    [
        ("step:4..6", range(3, 6), "began before the trace; outlasted the trace"),
        ("step:4", [3], "began before the trace; outlasted the trace"),
        ("step:..2", range(2), "outlasted the trace"),
        ("step:8..", range(7, 9), "began before the trace"),
    ],
)
def test_a_window_of_region_instances_keeps_only_their_calls(window, kernels, cut):
    report = harness.record(STEPS, "--trace-region", window)
    rows = events()
    assert [row["name"] for row in rows if row["kind"] == "for"] == [f"k{k}" for k in kernels]
    assert names(rows).count("step") == len(kernels) and cuts(rows) == {"run": cut}
    assert report.calls("regions")["step"] == 9 and report.warnings == {}


def test_a_regions_window_holds_for_every_thread():
    harness.record(
        "init; repeat 9 {; push step; threads 2 {; for worker; }; pop; }; finalize",
        "--trace-region=step:5..6",
    )
    assert Counter(names()) == {"step": 2, "worker": 4}


@timed
def test_a_window_of_time_cuts_the_calls_at_its_ends():
    harness.record(
        "init; push r; repeat 90 {; for k 10000; }; pop; finalize", "--trace-time=500ms..0.7"
    )
    rows = events()
    (region,) = [row for row in rows if row["name"] == "r"]
    expect_near((region["start_ns"], end_of(region)), (5e8, 7e8), rel=0.002)
    assert all(region["start_ns"] <= row["start_ns"] <= end_of(region) for row in rows)
    assert 2 <= len(rows) <= 22


@pytest.mark.parametrize(
    "flag, words",
    [
        ("--trace-region=step:10", "never began"),
        ("--trace-time=1h..", "in the trace's window"),
        ("--trace-filter=absent", "passed the trace's filters"),
    ],
)
def test_a_trace_that_stays_empty_says_why(flag, words):
    assert words in harness.record(STEPS, flag).message("trace-unmatched") and events() == []


@pytest.mark.parametrize("flag", ["--trace-filter=typo", "--trace-region=typo:..2"])
def test_a_name_that_matches_nothing_is_reported_though_the_trace_has_events(flag):
    report = harness.record("init; allocate Host x 1 8; for k; finalize", flag)
    assert "trace-unmatched" in report.warnings and events()


def test_a_window_has_the_memory_that_was_allocated_before_it():
    harness.record("init; allocate Host x 1 4096;" + STEPS[5:], "--trace-region=step:2..3")
    assert [(row["track"], row["value"]) for row in table("levels")] == [("Host memory", 4096)]


@timed
def test_a_hang_that_began_before_the_window_is_in_it():
    steps = "init; push solve; begin for stuck; sleep 700000; raise 9"
    report = harness.record(steps, "--trace-time=0.6..", status=-9, stdout="")
    hang_began_s = report["processes"][0]["wall_s"] - report.one("tree", label="stuck")["total_s"]
    if expect_order(hang_began_s, 0.5):
        cut = "began before the trace; unfinished"
        assert cuts(events()) == {"solve": cut, "stuck": cut}


def test_fences_and_copies_can_be_filtered_by_their_kind():
    steps = "init; create s; start s; fence mine; copy Host a Host b 8; for k; raise 9"
    harness.record(steps, "--trace-exclude=fence", "--trace-exclude=copy", status=-9, stdout="")
    assert names() == ["s", "k"]


def test_chunks_that_find_no_disk_leave_the_profile_whole():
    steps = "init; limit-file-size 600000; threads 16 {; for a; sleep 100000; };"
    steps += "repeat 50 {; for k$i; }; finalize"
    report = harness.record(steps, "--trace", "--storage=mapped")
    assert sum(report.calls("kernels").values()) == 66
    assert report.warnings.keys() == {"threads-not-traced"}


@pytest.mark.parametrize(
    "flags, kept",
    [
        (["--trace-filter=SOLVE"], "solve axpy dot"),
        (["--trace-filter=axpy", "--trace-filter=output"], "axpy axpy output"),
        (["--trace-exclude=solve"], "step axpy output"),
        (["--trace-filter=solve", "--trace-exclude=dot"], "solve axpy"),
    ],
)
def test_filters_take_a_call_with_what_is_inside_it(flags, kept):
    report = harness.record(
        "init; repeat 5 {; push step; for axpy; push solve; for axpy; reduce dot; pop;"
        "mark output; pop; }; finalize",
        *flags,
    )
    assert names() == kept.split() * 5 and report.calls("kernels") == {"axpy": 10, "dot": 5}


def test_a_forked_child_has_a_trace_of_its_own():
    harness.record("init; for a; fork {; for b; }; for c; finalize", "--trace")
    assert [(row["process"], row["name"]) for row in events()] == [(1, "a"), (2, "b"), (1, "c")]


def test_chunks_take_no_room_from_the_profile():
    steps = "init; threads 20 {; push r; sleep 100000; pop; }; repeat 200 {; for k$i; }; finalize"
    report = harness.record(steps, "--trace", "--max-profile-mib=1")
    assert report.warnings == {} and Counter(names())["r"] == 20


def test_replacing_a_run_removes_its_trace():
    harness.record("init; repeat 25000 {; for k; }; finalize", "--trace", "--storage=mapped")
    assert list(Path("run").glob("*.qtrace"))
    assert quern("run", "--force", "-o", "run", "--", "true").returncode == 0
    assert [path.name for path in Path("run").iterdir()] == ["run.json"]


def test_a_trace_that_cannot_be_written_stops_with_one_warning():
    result = record_alone(
        "init; for k; for k; limit-file-size 300000; repeat 99998 {; for k; }; finalize",
        QUERN_TRACE="1",
        QUERN_STORAGE="mapped",
    )
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (0, "done\n", 1)
    assert "File too large" in result.stderr and "its trace stops here" in result.stderr
    report = Report("run")
    assert report.calls("kernels") == {"k": 100_000} and report.warnings.keys() == {"trace-stopped"}
    assert 20_000 < len(events()) < 100_000


@harness.needs_fake_cuda
def test_work_on_a_gpu_is_on_its_stream_and_tied_to_its_launch(record):
    report = record(
        f"{FAKE_START} metadata quern.empty_kernel_ns 1000; {launch('a', 1, 100, 150, 1)}"
        f"{launch('b', 2, 120, 130, 1002)} {launch('a', 3, 140, 160, 1)} finalize",
        "--trace",
        *FAKE_FLAGS,
    )
    rows = events()
    work = [row for row in rows if row["kind"] == "device-kernel"]
    assert [(row["name"], row["work"], row["track"], row["duration_ns"]) for row in work] == [
        ("a", "body", "GPU 0, stream 1", 49_999_000),
        ("b", "body", "GPU 1, stream 2", 9_999_000),
        ("a", "body", "GPU 0, stream 1 (2)", 19_999_000),
    ]
    launches = [row["flow"] for row in rows if row["name"] == "cuLaunchKernel"]
    assert launches == [row["flow"] for row in work] and len(set(launches)) == 3
    assert report.one("kernels", label="a")["device_s"] == pytest.approx(0.069998)


@harness.needs_fake_cuda
@pytest.mark.parametrize("flag", ["--trace-region=step:2", "--trace-filter=k1"])
def test_work_on_a_gpu_follows_its_launch_into_the_trace(flag):
    steps = "".join(f"push step; {launch(f'k{n}', n + 1, 100 + n, 101 + n)} pop;" for n in range(3))
    harness.record(f"{FAKE_START} {steps} finalize", flag, *FAKE_FLAGS)
    assert [row["name"] for row in events() if row["kind"] == "device-kernel"] == ["k1"]

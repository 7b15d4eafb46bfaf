# SPDX-License-Identifier: Apache-2.0
"""A program's mistakes do it no harm, leave the data right, and give a warning."""
import sys
from pathlib import Path

import pytest

from harness import SANITIZE, Report, output_of, word


def test_an_extra_pop_is_blamed_on_the_last_region(record):
    report = record("init; push A; pop; pop; for k; finalize")
    assert report.paths() == {"A": 1, "k": 1} and report.warnings == {"unbalanced-pop": 1}
    assert '"A"' in report.message("unbalanced-pop")


def test_regions_open_at_the_end_last_until_then(record):
    report = record("init; create s; start s; push a; push b; for k 2000; finalize")
    assert report["complete"] and report["processes"][0]["open"] == ["a", "b", "s"]
    region = report.one("regions", name="a")
    assert (region["calls"], region["unfinished"]) == (0, 1) and region["total_s"] >= 0.00199
    assert report.warnings == {"left-open": 3}


def test_ends_out_of_order_keep_their_own_durations(record):
    report = record(
        "init; repeat 3 {; begin for a; spin 1000; begin reduce b; end for a;"
        "spin 2000; end reduce b; }; for after; finalize"
    )
    assert report.paths() == {"a": 3, "a/b": 3, "after": 1}
    assert report.one("kernels", label="b")["min_s"] >= 0.00199
    assert report["time"]["kernels_s"] <= report["time"]["total_s"]
    assert report.warnings == {"out-of-order-end": 3}


def test_a_begin_with_no_end_does_not_swallow_the_rest_of_the_run(record):
    report = record("init; push r; begin for lost; pop; for after; finalize")
    assert report.paths() == {"r": 1, "r/lost": 0, "after": 1}
    assert report["processes"][0]["open"] == ["lost"]


def test_ends_that_match_nothing_are_ignored(record):
    report = record(
        "init; for k; end for - 0; end scan - 128; end fence - 0xFFFFFFFFFFFFFF00;"
        "end-copy; begin for twice; end for twice; end for twice; for k; finalize"
    )
    assert report.paths() == {"k": 2, "twice": 1} and report.warnings == {"unmatched-end": 5}


def test_regions_meant_to_overlap_follow_the_stack(record):
    report = record("init; push A; for one; push B; pop; for two; pop; finalize")
    assert report.paths() == {"A": 1, "A/one": 1, "A/B": 1, "A/two": 1}


def test_ten_thousand_nested_regions_are_all_kept_and_fit_the_screen(record):
    report = record(
        "init; repeat 10000 {; push r; }; for k; repeat 10000 {; pop; }; for top; finalize"
    )
    assert report.calls("regions") == {"r": 10000} and report.warnings == {}
    assert report.one("tree", label="k")["parent"] == report["regions"][-1]["id"]
    assert report.one("tree", label="top")["parent"] == 0
    assert max(map(len, output_of("report", "--tree").splitlines()[1:])) <= 100


def test_nesting_past_the_size_limit_still_balances(record):
    report = record(
        "init; repeat 30000 {; push r; }; repeat 30000 {; pop; }; for top; finalize",
        "--max-profile-mib=1",
    )
    assert report.one("tree", kind="for")["parent"] == 0
    assert "events-dropped" in report.warnings and "unbalanced-pop" not in report.warnings


def test_unknown_memory_spaces_are_kept_by_name(record):
    full = "S" * 64
    report = record(
        f"init; allocate Quantum q 1 8; allocate % e 1 16; allocate {full} f 1 24; finalize"
    )
    assert {space["space"]: space["peak_bytes"] for space in report["memory"]} == {
        "Quantum": 8,
        "": 16,
        full[:63]: 24,
    }


def test_a_free_with_no_allocation_and_a_reused_address_leave_the_bytes_right(record):
    report = record(
        "init; deallocate Host ghost 7 99; allocate Host a 7 10; allocate Host b 7 20;"
        "deallocate Host b 7 20; deallocate Host b 7 20; finalize"
    )
    host = report.one("memory", space="Host")
    assert (host["peak_bytes"], host["live_bytes"]) == (20, 0)
    assert report.warnings == {"unmatched-free": 2, "reused-address": 1}
    assert '"ghost"' in report.message("unmatched-free")


def test_misuse_of_a_section_is_counted_and_adds_no_call(record):
    report = record(
        "init; create s; stop s; start s; start s; stop s; start unknown; destroy s;"
        "start s; finalize"
    )
    assert report.calls("sections") == {"s": 1} and report.warnings == {"section-misuse": 4}


def test_events_outside_kokkos_lifetime_are_counted(record):
    report = record("at-exit {; for last; }; for early; init; for k; finalize; for late")
    assert report.calls("kernels") == {"early": 1, "k": 1, "late": 1, "last": 1}
    assert report.warnings == {"before-initialize": 1, "after-finalize": 2}


def test_threads_may_outlive_main(record):
    report = record(
        "init; repeat 3 {; detach {; repeat 999999999 {; push r; for busy;"
        "allocate Host v 0 8; pop; }; }; }; for k; sleep 30000; finalize"
    )
    assert report["complete"] and report.calls("kernels")["k"] == 1


def test_short_lived_threads_do_not_grow_the_profile(record):
    report = record("init; repeat 1000 {; threads 1 {; for k; }; }; finalize")
    assert report.calls("kernels") == {"k": 1000}
    assert next(Path("run").glob("*.qprof")).stat().st_size <= 64 << 10


def test_a_child_never_writes_its_parents_file(record):
    report = record(
        "init; push r; repeat 5 {; for k; }; fork {; repeat 7 {; for k; }; pop; };"
        "fork {; _exit 0; }; for k; pop; finalize"
    )
    parent, child = report["processes"]
    assert child["forked_from"] == parent["pid"] and report["complete"] and report.warnings == {}
    for process, paths in (parent, {"r": 1, "r/k": 6}), (child, {"k": 7}):
        assert Report(next(Path("run").glob(f"*.{process['pid']}.qprof"))).paths() == paths


def test_a_fork_among_busy_threads_inherits_no_held_lock(record):
    report = record(
        "init; detach {; repeat 999999999 {; allocate Host v 1 8; deallocate Host v 1 8;"
        "}; }; sleep 20000; repeat 20 {; fork {; allocate Child c 1 8; _exit 0; }; }; finalize"
    )
    assert report.one("memory", space="Child")["allocations"] == 20


def test_the_program_may_close_every_descriptor(record):
    # ThreadSanitizer would take the numbers above that for the snapshots' own.
    close = "close-descriptors 500" if SANITIZE == "thread" else "close-descriptors"
    report = record(
        f"init; {close}; repeat 2000 {{; for k$i 20; close-descriptors 16; }}; finalize"
    )
    assert len(report["kernels"]) == 2000 and report.warnings == {}
    assert "cannot write" not in report.screen


CAPTURING = """
import ctypes, os, select, time
reading, writing = os.pipe()
saved = os.dup(2)
os.dup2(writing, 2)
os.close(writing)
ctypes.CDLL(None).kokkosp_init_library(0, ctypes.c_uint64(20211015), 0, None)
time.sleep(0.05)
os.dup2(saved, 2)
print(select.select([reading], [], [], 20)[0] == [reading] and os.read(reading, 99))
"""


@pytest.mark.skipif(bool(SANITIZE), reason="Python has no sanitizer")
def test_a_pipe_that_captured_standard_error_comes_to_its_end(record):
    record([sys.executable, "-c", CAPTURING], stdout="b''\n")


LABELS = {
    b"": "",
    b"x" * 100_000: "x" * 100_000,
    b"x" * 99_999 + b"y": "x" * 99_999 + "y",
    b"\xff\xfe": r"\xFF\xFE",
    b"\xff\xfd": r"\xFF\xFD",
    rb"\xFF\xFE": r"\x5CxFF\x5CxFE",
    **{
        text.encode(): text
        for text in (
            "a\nb\r\t",
            "\x1b[31mred\x1b]0;title\x07",
            "\x9b2J",
            "\u202eevil",
            'q"u\\o,t<e>',
            "{} %s %n",
            "核 é",
            *("k" * length for length in range(30, 35)),
        )
    },
}


@pytest.mark.parametrize(
    "step, key",
    [
        ("for {0}", "kernels"),
        ("push {0}; pop", "regions"),
        ("fence {0}", "fences"),
        ("mark {0}", "marks"),
        ("create {0}; start {0}; stop {0}", "sections"),
    ],
)
def test_awkward_labels_stay_distinct(record, step, key):
    steps = ";".join(step.format(word(label)) for label in [*LABELS, b"(null)"])
    report = record(f"init; repeat 3 {{; {steps}; }}; finalize")
    assert report.calls(key) == {text: 3 for text in LABELS.values()} | {"": 6}


def test_awkward_labels_never_reach_the_terminal(record):
    steps = (
        "push {0}; for {0} 100; allocate {0} {0} {1} 8; copy {0} {0} {0} {0} 8; sync {0} host;"
        "metadata {0} {0}; pop; pop; deallocate Host {0} 99 8;"
    )
    labels = [word(label) for label in [b"\x1b[2J", *LABELS, b"(null)"]]
    report = record(
        "init;"
        + "".join(steps.format(*pair[::-1]) for pair in enumerate(labels, 1))
        + f"push {labels[0]}; finalize"
    )
    assert sum(copy["calls"] for copy in report["copies"]) == len(labels)
    text = report.screen + output_of("report", "--all", "--top=0")
    assert text.replace("\n", "").isprintable() and r"\x1B[2J" in report.screen
    assert max(map(len, text.splitlines())) < 300


def test_a_new_label_on_every_launch_keeps_the_profile_bounded_and_the_totals_right(record):
    report = record(
        "init; repeat 40000 {; push r$i; for k$i; allocate Host v$i 1 8; pop;"
        "deallocate Host v$i 1 8; }; finalize",
        "--max-profile-mib=1",
    )
    assert sum(report.calls("kernels").values()) == sum(report.calls("regions").values()) == 40000
    host = report.one("memory", space="Host")
    assert (host["allocations"], host["peak_bytes"], host["live_bytes"]) == (40000, 8, 0)
    assert (
        set(report.warnings) - {"no-percentiles"} == {"too-many-labels"}
        and "(other labels)" in report.screen
    )
    assert next(Path("run").glob("*.qprof")).stat().st_size <= 1 << 20


def test_a_path_with_no_room_for_its_histogram_is_named(record):
    report = record(
        "init; for late; repeat 2 {; repeat 900 {; for k$i; }; }; for late; for late; finalize",
        "--max-profile-mib=1",
    )
    assert report.calls("kernels")["late"] == 3 and "no-percentiles" in report.warnings

# SPDX-License-Identifier: Apache-2.0
"""Well-formed events give exact counts and bytes."""
import random
import struct
from collections import Counter

import pytest

from harness import CUDA, HIP, OPENMP, SYCL, quern, record as record_once, script


def test_kernels_are_told_apart_by_label_kind_and_back_end(record):
    report = record(
        f"init; repeat 1000 {{; for a; reduce a; reduce a; scan b; for a 0 {OPENMP}; }}"
        "; finalize"
    )
    assert sorted((k["label"], k["kind"], k["backend"], k["calls"]) for k in report["kernels"]) == [
        ("a", "for", "OpenMP", 1000),
        ("a", "for", "Serial", 1000),
        ("a", "reduce", "Serial", 2000),
        ("b", "scan", "Serial", 1000),
    ]
    assert report["complete"] and report.warnings == {}


def test_a_kernel_under_two_parents_is_in_the_tree_twice_and_in_the_list_once(record):
    report = record(
        "init; push a; push b; push c; for k 2000; pop; push d; for k 2000; for k 2000;"
        "pop; push empty; spin 3000; pop; pop; pop; finalize"
    )
    assert report.paths() == {
        "a": 1,
        "a/b": 1,
        "a/b/c": 1,
        "a/b/c/k": 1,
        "a/b/d": 1,
        "a/b/d/k": 2,
        "a/b/empty": 1,
    }
    assert report.calls("kernels") == {"k": 3}
    outer = report.one("regions", name="b")
    inner = [region["total_s"] for region in report["regions"] if region["parent"] == outer["id"]]
    assert len(inner) == 3 and outer["total_s"] >= 0.009
    assert outer["self_s"] == pytest.approx(outer["total_s"] - sum(inner), abs=1e-9)


def test_nested_time_is_counted_once(record):
    report = record(
        "init; begin-copy Host x Host y 8; fence f 2000; for Kokkos::ViewCopy-1D 3000;"
        "end-copy; begin for outer; for inner 4000; end for outer; fence alone 1000;"
        "spin 1000; finalize"
    )
    time = report["time"]
    assert time["copies_s"] == pytest.approx(report["copies"][0]["total_s"])
    assert time["kernels_s"] == pytest.approx(report.one("kernels", label="outer")["total_s"])
    assert time["fences_s"] == pytest.approx(report.one("fences", label="alone")["total_s"])
    parts = sum(time[part + "_s"] for part in ("kernels", "copies", "fences", "outside"))
    assert parts == pytest.approx(time["total_s"]) and time["total_s"] <= report["wall_s"]


def test_the_first_call_and_the_tail_stand_apart_from_the_median():
    report = record_once(
        "init; for k 60000; repeat 10 {; repeat 30 {; for k 100; }; for k 5000; }; finalize"
    )
    kernel = report.one("kernels", label="k")
    assert kernel["first_s"] >= 0.0599 and kernel["p99_s"] >= 0.004
    assert 99e-6 <= kernel["min_s"] <= kernel["median_s"] < 0.004


def test_drift_shows_a_kernel_that_slows_down():
    report = record_once("init; repeat 600 {; for k 10; }; repeat 600 {; for k 200; }; finalize")
    assert report.one("kernels", label="k")["drift"] > 2


def test_each_space_has_its_own_peak_and_the_views_alive_then(record):
    report = record(
        "init; allocate Host a 1 100; allocate Cuda d 1 200; allocate Host b 2 30;"
        "deallocate Host a 1 100; allocate Host c 3 60; deallocate Cuda d 1 200;"
        "deallocate Host b 2 30; finalize"
    )
    host, cuda = report.one("memory", space="Host"), report.one("memory", space="Cuda")
    assert (host["peak_bytes"], host["live_bytes"], host["allocations"]) == (130, 60, 3)
    assert host["at_peak"] == [{"label": "a", "bytes": 100}, {"label": "b", "bytes": 30}]
    assert host["never_freed"] == [{"label": "c", "bytes": 60}]
    assert max(host["largest_process"]["series_bytes"]) == 130
    assert (cuda["peak_bytes"], cuda["live_bytes"], cuda["never_freed"]) == (200, 0, [])


@pytest.mark.parametrize("seed", range(5))
def test_random_allocations_agree_with_a_plain_model(seed):
    chance = random.Random(seed)
    steps, live, peak = ["init"], {}, Counter()
    for address in range(1, 400):
        while live and chance.random() < 0.48:
            gone = chance.choice(sorted(live))
            steps.append(f"deallocate Host other {gone} {live.pop(gone)[1]}")
        live[address] = (f"v{chance.randrange(12)}", chance.randrange(1, 1 << 40))
        steps.append(f"allocate Host {live[address][0]} {address} {live[address][1]}")
        now = Counter()
        for label, size in live.values():
            now[label] += size
        peak = max(peak, now, key=lambda views: sum(views.values()))
    host = record_once(";".join(steps + ["finalize"])).one("memory", space="Host")
    assert {view["label"]: view["bytes"] for view in host["at_peak"]} == peak
    assert host["peak_bytes"] == sum(peak.values())
    assert host["live_bytes"] == sum(size for _, size in live.values())


def test_copies_and_syncs_are_counted_by_view_direction_and_region(record):
    report = record(
        "init; push out; repeat 100 {; copy Cuda x Host mirror 800; sync dual host; };"
        "pop; copy Cuda x Host mirror 800; copy Host mirror Cuda x 800;"
        "modify dual host; sync dual device; copy Host e Host e 0;"
        "copy Host Scalar Host f 64; finalize"
    )
    down = report.one("copies", from_space="Cuda", to="mirror")
    assert (down["from"], down["calls"], down["bytes"]) == ("x", 101, 80800)
    region = report.one("regions", name="out")["id"]
    assert {place["id"]: place["calls"] for place in down["regions"]} == {0: 1, region: 100}
    assert [report.one("copies", to=view)["bytes"] for view in "xef"] == [800, 0, 64]
    assert [copy["to"] for copy in report["copies"] if copy["to_itself"]] == ["e"]
    assert report["dual_views"] == [
        {
            "label": "dual",
            "syncs_to_device": 1,
            "syncs_to_host": 100,
            "modified_on_device": 0,
            "modified_on_host": 1,
        }
    ]


def test_sections_may_overlap_and_restart(record):
    report = record(
        "init; create a; create b; start a; spin 3000; start b; stop a; spin 2000;"
        "stop b; start a; stop a; destroy a; destroy b; mark m; mark m; finalize"
    )
    assert report.calls("sections") == {"a": 2, "b": 1} and report.calls("marks") == {"m": 2}
    assert report.one("sections", label="b")["total_s"] >= 0.00199
    assert report.warnings == {}


def test_many_threads_lose_nothing(record):
    report = record(
        "init; threads 8 {; repeat 2000 {; push r; for shared; fence f; pop; };"
        "for own$i; allocate Host v 1$i 8; deallocate Host v 1$i 8; }; finalize"
    )
    assert report.calls("kernels") == {"shared": 16000} | {f"own{i}": 1 for i in range(8)}
    assert report.calls("regions") == {"r": 16000} and report.calls("fences") == {"f": 16000}
    assert report.one("memory", space="Host")["allocations"] == 8 and report.warnings == {}


def test_the_monotonic_clock_serves_where_there_is_no_cycle_counter():
    report = record_once("init; repeat 20 {; for k 1000; }; finalize", "--clock=monotonic")
    assert report["processes"][0]["clock"] == "monotonic"
    assert 0.001 <= report.one("kernels", label="k")["min_s"] <= report["wall_s"] / 20


def test_host_kernels_and_regions_are_never_fenced():
    report = record_once(
        f"init; push r; for a; for b 0 {OPENMP}; copy Host x Host y 8; pop;"
        "print-fences; finalize",
        stdout="0 fences\ndone\n",
    )
    assert not any(kernel["fenced"] for kernel in report["kernels"])


@pytest.mark.parametrize(
    "version, device, backend",
    [
        ("4.6.1", HIP, "HIP"),
        ("5.0.2", SYCL | 3 << 17 | 5, "SYCL"),
        ("3.4.1", CUDA, "Cuda"),
        ("3.6.0", 3 << 17, "HIP"),
    ],
)
def test_device_time_goes_to_the_region_that_launched_it(version, device, backend):
    report = record_once(
        f"init {version}; repeat 3 {{; push A; launch k 20000 {device}; pop; }};"
        "print-fences; finalize",
        stdout="6 fences\ndone\n",
    )
    kernel = report.one("kernels", label="k")
    assert (kernel["backend"], kernel["fenced"], kernel["calls"]) == (backend, True, 3)
    assert kernel["min_s"] >= 0.0199 and report.one("regions", name="A")["total_s"] >= 0.0599
    assert report["fences"] == []


def test_unfenced_device_times_come_with_a_warning():
    report = record_once(
        f"init; launch k 9000000 {HIP}; print-fences; finalize",
        "--gpu=launch",
        stdout="0 fences\ndone\n",
    )
    assert report.warnings == {"launch-time-only": 1}


def test_the_main_thread_counts_in_full_though_a_worker_spoke_first():
    report = record_once("threads 1 {; mark up; }; init; for k; finalize; sleep 50000")
    assert report["time"]["threads"] == 1 and report["time"]["outside_s"] >= 0.05


def test_labels_with_the_same_digest_are_told_apart():
    """Two pairs of bytes in one lane change by each other's weight, so their sum stays."""
    first, second = 0x510F, 0x3C6F

    def label(length, pairs):
        return struct.pack("<2h", *pairs) + b"x" * (length - 4)

    twins = [(0x4141, 0x4141), (0x4141 + second, 0x4141 - first)]
    labels = ["".join(f"%{byte:02x}" for byte in label(n, p)) for n in (20, 150) for p in twins]
    calls = "".join(f"repeat {n + 1} {{; for {each}; }};" for n, each in enumerate(labels))
    report = record_once(f"init; repeat 300 {{; {calls} }}; finalize")
    assert sorted(kernel["calls"] for kernel in report["kernels"]) == [300, 600, 900, 1200]


def test_copies_whose_names_join_to_the_same_text_are_told_apart():
    copies = "copy Host ab Host c 1; copy Host a Host bc 2; copy Host % Host abc 4;"
    report = record_once(f"init; repeat 500 {{; {copies} }}; finalize")
    assert {(c["from"], c["to"]): (c["calls"], c["bytes"]) for c in report["copies"]} == {
        ("ab", "c"): (500, 500),
        ("a", "bc"): (500, 1000),
        ("", "abc"): (500, 2000),
    }


def test_a_long_label_leaves_no_wide_registers_in_use():
    """They would slow the program's SSE code. A recorder built without optimisation tests most."""
    steps = "init;" + f"push {'x' * 100}; print-wide-registers; pop;" * 2 + "finalize"
    assert quern("run", "--", *script(steps)).stdout == "clear\nclear\ndone\n"

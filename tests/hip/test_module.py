# SPDX-License-Identifier: Apache-2.0
"""What the HIP module makes of rocprofiler-sdk's records."""
import csv
import os
import random
from collections import Counter
from pathlib import Path

import pytest

from harness import Report, output_of, record, table, word
from hip.rocm import MS, ROCM6, ROCM7, kernel, launch, start
from timing import expect_near, timed

TRACE = "--gpu=trace"


def close_to(seconds):
    """The clocks' rates are known to some parts in a million."""
    return pytest.approx(seconds, rel=1e-3)


@pytest.mark.parametrize("rocm", [ROCM6, ROCM7], ids=lambda path: path.name)
def test_work_goes_to_the_kokkos_call_that_launched_it(rocm):
    report = record(
        f"{start(rocm)} push A; {launch('long', 20)} repeat 3 {{; {launch('short', 2)} }}; pop;"
        "begin fence halo; fake wait; end fence halo; finalize",
        TRACE,
    )
    assert report.warnings == {}
    times = {each["label"]: (each["device_s"], each["fenced"]) for each in report["kernels"]}
    assert times == {"long": (close_to(0.020), False), "short": (close_to(0.006), False)}
    assert report.one("regions", name="A")["device_s"] == close_to(0.026)
    assert report.calls("device_calls") == {"hipLaunchKernel": 4, "hipDeviceSynchronize": 1}
    work = report.one("device_work", owner="short")
    assert (work["name"], work["grid"], work["block"]) == ("body", [4, 1, 1], [256, 1, 1])
    assert (work["calls"], work["registers"], work["shared_bytes"]) == (3, 32, 512)
    view = output_of("report", "run", "--gpu")
    assert "HIP calls on the host" in view and "rocprofiler-sdk" in view
    assert "other HIP" in report.screen and "CUDA" not in view + report.screen


def test_fences_stay_the_default_and_the_sdk_stays_out():
    report = record(f"{start()} {launch('k', 2)} fake shut-down-sdk; finalize")
    assert report.one("kernels", label="k")["fenced"]
    assert report.warnings == {} and report["gpus"] == []


def test_copies_and_fills_have_their_bytes_whether_an_engine_or_a_kernel_does_them():
    large = 9 << 20
    report = record(
        f"{start()} fake copy {large}; fake copy 100; fake fill 5000; fake wait; finalize", TRACE
    )
    assert {w["name"]: (w["kind"], w["calls"], w["bytes"]) for w in report["device_work"]} == {
        "host to device": ("device-copy", 3, large),
        "by a kernel": ("device-copy", 1, 100),
        "memset": ("device-fill", 1, 5000),
    }


def test_each_gpu_and_each_queue_has_its_own_work():
    report = record(
        f"{start()} {launch('a', 200)} {launch('b', 1, queue=2)} fake gpu 1; {launch('c', 30)}"
        "fake wait; fake gpu 0; fake wait; finalize",
        TRACE,
    )
    first, second = report["gpus"]
    assert (first["name"], second["name"]) == ("Stand-in MI250X", "gfx90a")
    assert first["busy_s"] + first["overlapped_s"] == close_to(0.201)
    assert second["busy_s"] == close_to(0.03)


def test_a_graphs_nodes_are_named_and_go_to_the_region_around_it():
    report = record(f"{start()} push r; fake graph {MS}; pop; fake wait; finalize", TRACE)
    assert {(work["owner"], work["name"]) for work in report["device_work"]} == {
        ("r", "first_node"),
        ("r", "second_node"),
    }
    assert {each["backend"] for each in report["kernels"]} == {"HIP"}


def test_records_that_come_after_kokkos_has_ended_are_waited_for():
    report = record(f"{start()} fake delay {400 * MS}; {launch('k', 1)} fake wait; finalize", TRACE)
    assert report.warnings == {} and report.one("kernels", label="k")["device_s"] == close_to(1e-3)


@timed
def test_idle_time_the_trace_and_predictions_have_the_gpus_work():
    report = record(
        f"{start()} {launch('a', 1)} fake wait; push think; sleep 50000; pop; {launch('b', 300)}"
        "fake wait; finalize",
        TRACE,
        "--trace",
    )
    think = report.one("regions", name="think")
    expect_near(report.one("device_idle", id=think["id"])["total_s"], think["total_s"], rel=0.05)
    rows = table("events")
    launches = [row["flow"] for row in rows if row["name"] == "hipLaunchKernel"]
    assert [row["flow"] for row in rows if row["kind"] == "device-kernel"] == launches
    assert len(set(launches)) == 2
    (answer,) = Report("run", "--what-if=b=50")["what_if"]
    expect_near(answer["took_s"] - answer["would_take_s"], 0.15, abs=0.01)


def test_launch_records_give_a_verdict_and_explaining_says_what_is_missing():
    report = record(f"{start()} {launch('few', 50)} fake wait; finalize", TRACE, "--explain")
    assert report.one("kernels", label="few")["explain"]["limit"] == "parallelism"
    assert "reads none through rocprofiler-sdk" in report.message("no-gpu-counters")


def seeded_rows():
    """Four queues that overlap a little, and copies. Each row is a name, a queue and two times."""
    generator, rows, now = random.Random(21), [], 0
    for index in range(60):
        now += generator.randrange(-3_000, 20_000) + 3_000 * (index == 0)
        length = generator.randrange(8_000, 13_000)
        name = generator.choice(["add", "scale", "smooth", "to-device", "to-host"])
        rows.append((name, 1 + index % 4, now, now + length))
        now += length
    generator.shuffle(rows)
    return rows


def published_rows(name):
    path = Path(os.environ["TEST_ROCPROFILER_SOURCE"], "source/docs/data", name)
    directions = {
        "MEMORY_COPY_HOST_TO_DEVICE": "to-device",
        "MEMORY_COPY_DEVICE_TO_HOST": "to-host",
    }
    with path.open() as file:
        return [
            (row.get("Kernel_Name") or directions[row["Direction"]], int(row.get("Queue_Id", 1)))
            + (int(row["Start_Timestamp"]), int(row["End_Timestamp"]))
            for row in csv.DictReader(file)
        ]


PUBLISHED = ["kernel_trace.csv", "kernel_trace_truncated.csv", "memory_copy_trace.csv"]


@pytest.mark.parametrize(
    "source", ["seeded"] + PUBLISHED * ("TEST_ROCPROFILER_SOURCE" in os.environ)
)
@pytest.mark.parametrize("pause_ms", [0, 600])
def test_late_and_disordered_records_give_the_totals_of_their_table(source, pause_ms):
    rows = seeded_rows() if source == "seeded" else published_rows(source)
    first, last = min(row[2] for row in rows), max(row[3] for row in rows)
    steps = [f"{start()} fake origin {200 * MS};"]
    for name, queue, began, ended in sorted(rows, key=lambda row: row[2]):
        replay = f"fake replay {word(name)} {queue} {began - first} {ended - first}"
        steps.append(kernel(word(name), replay))
    steps.append(f"fake at {last - first};")
    for count, row in enumerate(rows):
        steps.append(f"sleep {1000 * pause_ms * (count == len(rows) // 2)};")
        steps.append(f"fake release {sorted(each[2] for each in rows).index(row[2])};")
    report = record(" ".join(steps) + "finalize", TRACE)

    totals = Counter()
    for name, _, began, ended in rows:
        totals[name] += (ended - began) / 1e9
    assert report.warnings == {}
    assert {w["owner"]: w["calls"] for w in report["device_work"]} == Counter(r[0] for r in rows)
    assert {w["owner"]: w["total_s"] for w in report["device_work"]} == close_to(dict(totals))
    busy, until = 0, 0
    for _, _, began, ended in sorted(rows, key=lambda row: row[2]):
        busy, until = busy + max(ended - max(began, until), 0), max(until, ended)
    assert report["gpus"][0]["busy_s"] == close_to(busy / 1e9)

# SPDX-License-Identifier: Apache-2.0
"""Advice on scripted events, for faults that need a GPU or threads, and for how it is shown."""
import os
import re

import pytest

import harness
from harness import (
    CUDA,
    FAKE_FLAGS,
    FAKE_START,
    Report,
    launch,
    needs_fake_cuda,
    output_of,
    record,
    script,
    shell_line,
)
from timing import expect_near, timed


def codes(report):
    return [advice["code"] for advice in report["advice"]]


def zeroed(view, address=4096):
    return (
        f"allocate Host {view} {address} 800; for Kokkos::View::initialization%20[{view}] 300;"
        f"for work 100; deallocate Host {view} {address} 800;"
    )


@timed
def test_advice_has_evidence_a_place_a_gain_and_a_change():
    report = record(
        "init; repeat 50 {; push step; push forces;" + zeroed("scratch") + "pop; pop; }; finalize"
    )
    (advice,) = report["advice"]
    assert advice["evidence"] == 'View "scratch" is allocated and zeroed 50 times in step/forces.'
    assert advice["change"] == "Allocate it once, outside the loop."
    assert advice["place"].startswith("step/forces/")
    assert report.one("tree", id=advice["id"])["kind"] == "allocation"
    expect_near(advice["saves_s"], 50 * 300e-6, rel=0.05)


@timed
def test_the_first_screen_has_the_three_best_and_advice_has_all():
    loops = "".join(
        f"push r{size}; repeat {size} {{; {zeroed(f'v{size}')} }}; pop;"
        for size in (40, 320, 80, 160)
    )
    report = record(f"init; {loops} finalize")
    if len(report["advice"]) != 4 and not expect_near(report["wall_s"], 0.24, abs=0.25):
        return
    gains = [advice["saves_s"] for advice in report["advice"]]
    assert len(gains) == 4 and gains == sorted(gains, reverse=True)
    subjects = [f'View "{advice["subject"]}" is' for advice in report["advice"]]
    assert [subject in report.screen for subject in subjects] == [True, True, True, False]
    assert "…and 1 more (--advice)" in report.screen
    assert all(subject in output_of("report", "--advice") for subject in subjects)


def test_no_line_breaks_between_a_figure_and_its_unit():
    for length in range(20, 45, 2):
        screen = record(
            f"init; repeat 50 {{; {zeroed('v' * length)} }}; finalize", "--force"
        ).screen
        assert "to gain" in " ".join(screen.split()) and not re.search(r"\d\n +ms", screen)


def test_views_that_are_alive_together_are_not_made_again():
    steps = (
        "init; repeat 50 {; allocate Host block 4096$i 800;"
        "for Kokkos::View::initialization%20[block] 300; };"
        "repeat 50 {; deallocate Host block 4096$i 800; }; allocate Host later 8 100000; finalize"
    )
    assert codes(record(steps)) == []


def test_copies_that_other_work_keeps_apart_cannot_be_joined():
    steps = "init; repeat 300 {; copy Host dt Cuda dt 8 50; push solve; for k 50; pop; }; finalize"
    assert codes(record(steps)) == []


def test_copies_out_that_all_come_before_those_back_are_no_round_trip():
    out, back = "Host mirror Cuda field", "Cuda field Host mirror"
    phases = [
        f"push {way[0]}; repeat 12 {{; copy {way} 8000000 500; }}; pop;" for way in (out, back)
    ]
    assert codes(record(f"init; {''.join(phases)} finalize")) == []


@timed
def test_a_leak_is_named_once_and_only_in_its_region():
    leak = "repeat 50 {; push step; allocate Host state 4096$i 1000000; for work 1000; pop; };"
    report = record(f"init; push start; for fill 100; pop; {leak} finalize")
    took_s = report.one("regions", name="step")["total_s"]
    assert codes(report) == ["growing-memory"] or not expect_near(took_s, 0.05, abs=0.01)
    assert codes(Report("--region=start")) == []


def test_an_array_that_is_replaced_by_ever_larger_ones_is_no_leak():
    sizes = [step * 1_000_000 for step in range(1, 51)]
    steps = "".join(
        f"allocate Host atoms 8 {size}; for work 1000; deallocate Host atoms 8 {size};"
        for size in sizes
    )
    assert "growing-memory" not in codes(record(f"init; {steps} finalize"))


@harness.needs_fake_cuda
def test_host_views_of_the_set_up_are_not_charged_to_a_loops_device_views():
    set_up = f"{harness.launch('a', 1, 0, 1)} for Kokkos::View::initialization%20[mirror] 100000;"
    loop = "repeat 20 {; allocate Cuda work 8 800; deallocate Cuda work 8 800; };"
    steps = f"{harness.FAKE_START} {set_up} {loop} {harness.launch('b', 2, 101, 102)} finalize"
    assert "allocation-in-loop" not in codes(record(steps, *harness.FAKE_FLAGS))


def test_a_view_that_is_alive_at_the_end_promises_no_memory_and_comes_last():
    loop = f"repeat 50 {{; {zeroed('scratch')} }};"
    report = record(f"init; allocate Host atoms 8 {32 << 20}; {loop} finalize")
    advice = report["advice"][-1]
    assert (advice["code"], advice["saves_bytes"], advice["saves_s"]) == ("never-freed", 0, 0)
    assert "32.0 MiB" in advice["evidence"] and "to gain" not in advice["message"]


@pytest.mark.parametrize("afterwards, fires", [("", True), ("for work 300000;", False)])
@timed
def test_memory_that_settles_is_not_growing_though_freeing_it_is_slow(afterwards, fires):
    grow = "repeat 50 {; allocate Host state 4096$i 1000000; for work 1000; };"
    free = "repeat 50 {; deallocate Host state 4096$i 1000000; sleep 1000; };"
    report = record(f"init; push grow; {grow} pop; {afterwards} push free; {free} pop; finalize")
    took_s = [report.one("regions", name=name)["total_s"] for name in ("grow", "free")]
    is_right = ("growing-memory" in codes(report)) == fires
    assert is_right or not expect_near(took_s, [0.05, 0.055], abs=0.01)


@needs_fake_cuda
@pytest.mark.parametrize("times, fires", [(1, False), (20, True)])
def test_a_short_set_up_is_not_serial_time(times, fires):
    serial = f"repeat {times} {{; push prepare; sleep {100_000 // times}; pop; }};"
    steps = FAKE_START + serial + launch("work", 1, 200, 201) + "fake at 202000; finalize"
    assert ("serial-time" in codes(record(steps, *FAKE_FLAGS))) == fires


@pytest.mark.parametrize(
    "back, fires", [("copy Host mirror Cuda field 8000000 200;", True), ("", False)]
)
def test_a_round_trip_needs_both_ways(back, fires):
    step = f"for work 100; copy Cuda field Host mirror 8000000 200; {back}"
    report = record(f"init; repeat 30 {{; {step} }}; finalize")
    assert codes(report) == ["round-trip"] * fires
    if fires:
        assert report["advice"][0]["saves_s"] == pytest.approx(report["time"]["copies_s"])


@pytest.mark.parametrize("checks, expected", [("yes", ["debug-build"]), ("no", [])])
def test_a_kokkos_that_checks_bounds_says_so(checks, expected):
    steps = f"init; metadata KOKKOS_ENABLE_DEBUG_BOUNDS_CHECK {checks}; for work 50000; finalize"
    assert codes(record(steps)) == expected


@needs_fake_cuda
@pytest.mark.parametrize("fences", [True, False])
def test_a_fence_after_each_kernel_idles_the_gpu(fences):
    fence = f"fence wait 0 {CUDA};" if fences else ""
    steps = "".join(
        f"push step; {launch('work', step + 1, 2 * step + 1, 2 * step + 2)} {fence}"
        f"fake at {2000 * step + 2000}; pop;"
        for step in range(100)
    )
    assert ("idle-fences" in codes(record(FAKE_START + steps + "finalize", *FAKE_FLAGS))) == fences


@needs_fake_cuda
@pytest.mark.parametrize("second_device, fires", [(0, True), (1, False)])
def test_ranks_get_advice_only_if_they_share_a_gpu_while_another_idles(second_device, fires):
    ranks = []
    for rank, device in enumerate((0, second_device)):
        steps = (
            FAKE_START + launch("work", 1, 1, 100, 1000 * device + 7) + "fake at 101000; finalize"
        )
        program = shell_line(*script(steps, f"rank-{rank}"))
        ranks.append(f"PMI_RANK={rank} PMI_SIZE=2 FAKE_GPUS=ab {program}")
    report = record(["sh", "-c", ";".join(ranks)], *FAKE_FLAGS, stdout="done\ndone\n")
    shared = [advice for advice in report["advice"] if advice["code"] == "shared-gpu"]
    assert len(shared) == fires
    if fires:
        assert "ranks 0..1 share one GPU while 1 of the 2 is idle" in shared[0]["evidence"]
        assert shared[0]["saves_s"] == pytest.approx(0.099, rel=0.02)


def test_ranks_that_share_one_core_are_oversubscribed():
    program = shell_line(*script("init; for work 50000; finalize"))
    job = ";".join(f"PMI_RANK={rank} PMI_SIZE=2 {program}" for rank in range(2))
    one_core = ["taskset", "-c", min(os.sched_getaffinity(0))]
    report = record([*one_core, "sh", "-c", job], stdout="done\ndone\n")
    assert "have 2 threads for 1 CPU" in report.one("advice", code="oversubscribed")["evidence"]

# SPDX-License-Identifier: Apache-2.0
"""The text views of the stored run, whose script is beside it."""
import os
import pty
import re

import pytest

from harness import QUERN, STORED_RUN, Report, environment, output_of, record


def view(*flags):
    return output_of("report", STORED_RUN, *flags)


def rows(text):
    return [re.split(r"\s{2,}", line.strip()) for line in text.splitlines()]


def row_of(text, name):
    (row,) = [row for row in rows(text) if row[-1] == name]
    return row


def on_a_terminal(*arguments, **variables):
    pid, terminal = pty.fork()
    if pid == 0:
        os.execve(QUERN, ["quern", *arguments], environment(TERM="xterm", **variables))
    text = b""
    with pytest.raises(OSError):
        while True:
            text += os.read(terminal, 4096)
    os.waitpid(pid, 0)
    return text.decode()


def test_the_first_screen_fits_a_terminal_however_many_kernels_there_are():
    record(
        "init; push step; repeat 200 {; for kernel$i 100; allocate Host view$i 1$i 4096; }; pop;"
        "finalize"
    )
    lines = on_a_terminal("report", NO_COLOR="1").splitlines()
    assert len(lines) <= 24 and max(map(len, lines)) <= 80
    assert any("…and 190 more" in line for line in lines)


def test_colour_appears_only_on_a_terminal_that_wants_it():
    assert "\x1b[" in on_a_terminal("report", STORED_RUN)
    assert "\x1b" not in on_a_terminal("report", STORED_RUN, NO_COLOR="1") + view()


def test_the_shares_of_the_first_screen_add_up():
    shares = re.search(
        r"kernels (.*)%   copies (.*)%   fences (.*)%   outside Kokkos (.*)%", view()
    )
    assert sum(map(float, shares.groups())) == pytest.approx(100, abs=2)


def test_every_region_shows_its_exact_count_even_with_no_kernel_inside():
    tree = view("--tree")
    assert [row_of(tree, name)[3] for name in ("step", "forces", "idle")] == ["50", "50", "5"]


def test_the_tree_can_be_cut_by_depth_and_breadth():
    assert "step" in view("--tree", "--depth=1") and "forces" not in view("--tree", "--depth=1")
    narrow = view("--tree", "--top=1")
    assert "stress" in narrow and "dot" not in narrow and narrow.count("more (--top 0") == 3


def test_shares_of_a_peak_add_up_with_a_row_for_the_rest():
    text = view("--memory", "--top=1")
    assert row_of(text, "positions")[:2] == ["3.00 MiB", "75%"]
    assert row_of(text, "(other Views)")[:2] == ["1.00 MiB", "25%"]
    assert "Cuda memory" in text and "Peak resident memory" in text
    assert row_of(text, "mass")[:2] == ["1.00 MiB", "1"]  # never freed


def test_copies_show_bytes_over_time():
    row = row_of(view("--copies"), 'copy "device" to "positions" (Cuda to Host) in step')
    copy = Report(STORED_RUN).one("copies", to="positions")
    assert row[2:5] == ["50", "100 MiB", f"{copy['bytes'] / copy['total_s'] / 1e9:.3g} GB/s"]


@pytest.mark.parametrize(
    "flags, names",
    [
        (["--filter=STRESS"], ["stress"]),
        (["--filter=dot", "--filter=stress", "--sort=name"], ["dot", "stress"]),
        (["--exclude=stress", "--exclude=View"], ["CalcQ", "dot"]),
        (["--min-share=30%"], ["stress"]),
        (["--region=forces"], ["stress", "CalcQ"]),
        (["--sort=calls", "--exclude=View"], ["dot", "CalcQ", "stress"]),
        (["--sort=first", "--exclude=View"], ["dot", "stress", "CalcQ"]),
    ],
)
def test_filters_and_sorting_act_on_text_and_json_alike(flags, names):
    assert [kernel["name"] for kernel in Report(STORED_RUN, *flags)["kernels"]] == names
    assert [row[-1] for row in rows(view("--kernels", *flags)) if len(row) == 9] == names


def test_a_filtered_tree_keeps_the_way_to_a_match():
    assert list(Report(STORED_RUN, "--filter=stress").paths()) == [
        "step",
        "step/forces",
        "step/forces/stress",
    ]


def test_json_is_never_cut_short():
    assert Report(STORED_RUN, "--top=1") == Report(STORED_RUN)


def test_the_full_name_of_an_unlabelled_kernel_stays_available():
    assert "lambda" not in view("--kernels")
    assert "CalcQ(Domain&)::<lambda(int)>" in view("--kernels", "--full-names")

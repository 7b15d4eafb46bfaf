# SPDX-License-Identifier: Apache-2.0
"""A planted delay is traced to its rank and kernel: see `delay` in app.c."""
import struct
from pathlib import Path

import pytest

import harness
from harness import QUERN, Report, execute, on_mpi, output_of, table
from mpi.jobs import PROGRAMS, command_for, each_form, each_mpi, record
from timing import expect_near, expect_order, timed


def delay_in_profile(report):
    """How much longer rank 1 took, which is 0.6 s and whatever the machine added."""
    spread = report.one("kernels", label="relax")["ranks"]
    assert spread["slowest_rank"] == 1 and spread["max_s"] >= 0.64
    return spread["max_s"] - spread["min_s"]


def assert_blames_rank_one(report, waiters):
    cause, delay = report["wait_causes"][0], delay_in_profile(report)
    assert (cause["rank"], cause["label"], cause["within"]) == (1, "relax", ["delay", "step"])
    expect_near([cause["delay_s"], cause["waiting_s"]], [delay, waiters * delay], rel=0.1)
    step = report["critical_path"][0]
    assert (step["rank"], step["label"]) == (1, "relax") and step["total_s"] >= 0.64
    assert report["matching"]["unmatched"] == report["matching"]["out_of_order"] == 0


@pytest.mark.parametrize(
    "family, way, ranks, reason, call",
    [
        ("openmpi", "collective", 3, "collective", "MPI_Allreduce"),
        ("mpich", "collective", 2, "collective", "MPI_Allreduce"),
        ("openmpi", "chain", 4, "late-sender", "MPI_Wait"),
        ("mpich", "polling", 3, "late-sender", "MPI_Test"),
        ("openmpi", "receiver", 2, "late-receiver", "MPI_Send"),
    ],
)
@timed
def test_a_delay_is_traced_to_its_rank_and_kernel(family, way, ranks, reason, call):
    report = record(family, ranks, "delay", way, flags=["--trace"])
    assert_blames_rank_one(report, waiters=ranks - 1)
    assert (reason, call) in [(wait["reason"], wait["label"]) for wait in report["waits"][:3]]
    total = sum(wait["total_s"] for wait in report["waits"])
    assert sum(cause["waiting_s"] for cause in report["wait_causes"]) == pytest.approx(total)
    longest = max(rank["span_s"] for rank in report["ranks"])
    expect_near(sum(step["total_s"] for step in report["critical_path"]), longest, rel=0.1)


@timed
def test_work_between_polls_is_no_wait():
    report = record("openmpi", 2, "delay", "overlap", flags=["--trace"])
    expect_order(sum(wait["total_s"] for wait in report["waits"]), 0.3)


def record_a_delay():
    return record("openmpi", 3, "delay", "collective", flags=["--trace"])


@timed
def test_efficiency_and_imbalance_follow_from_the_planted_delay():
    delayed = record_a_delay()
    useful = [rank["useful_s"] for rank in delayed["ranks"]]
    expect_near(useful, [0.2, 0.8, 0.2], abs=0.1)
    balance = sum(useful) / 3 / max(useful)
    communication = max(useful) / max(rank["span_s"] for rank in delayed["ranks"])
    assert delayed["efficiency"] == pytest.approx(
        {
            "load_balance": balance,
            "communication": communication,
            "parallel": balance * communication,
        }
    )
    for entry in delayed.one("kernels", label="relax"), delayed.one("regions", name="step"):
        expect_near(entry["ranks"]["imbalance_s"], 0.4, rel=0.15)
    assert "Most uneven: relax" in delayed.screen and "Parallel efficiency" in delayed.screen
    assert "1  relax, in delay/step" in output_of("report", "--waits")


def test_a_report_on_chosen_ranks_holds_nothing_of_the_others():
    record_a_delay()
    alone = Report("run", "--rank=2")
    assert alone["complete"] and alone.calls("kernels") == {"relax": 4, "update": 4}
    assert {entry["rank"] for key in ("processes", "ranks", "waits") for entry in alone[key]} == {2}
    assert "only ranks 0..1" in output_of("report", "--all", "--rank=0, 1")


@each_mpi
def test_the_analysis_under_mpirun_gives_the_same_result(family):
    record("openmpi", 4, "messages", flags=["--trace", "--repeat=2"])
    alone = output_of("report", "run", "--json")
    assert Report("run")["matching"] == {"matched": 96, "unmatched": 0, "out_of_order": 0}
    together = execute(*on_mpi(family, 3), QUERN, "report", "run", "--json")
    assert (together.returncode, together.stdout) == (0, alone)


def test_a_window_that_opens_among_messages_still_matches_them():
    report = record("openmpi", 3, "delay", "chain", flags=["--trace-region=step:3.."])
    assert report["matching"]["matched"] == 2 and report["wait_causes"][0]["rank"] == 1


def assert_no_message_arrives_early(count):
    rows = table("events")
    sent, received = (
        {row["flow"]: row for row in rows if row["kind"] == kind} for kind in ("send", "receive")
    )
    assert sent.keys() == received.keys() and len(sent) == count
    for flow, send in sent.items():
        assert send["start_ns"] <= received[flow]["start_ns"]
        assert (send["bytes"], send["tag"]) == (received[flow]["bytes"], received[flow]["tag"])


def mistune(profile, seconds, rate=1):
    """Makes a profile that of a host whose calendar is off, and whose clock drifts."""
    contents = bytearray(profile.read_bytes())
    seal_offset, clock_offset = 16, 32  # in the Header of src/format/profile.hpp
    per_second, started_at, unix_ns = struct.unpack_from("QQq", contents, clock_offset)
    clock = round(per_second / rate), started_at, unix_ns + seconds * 10**9
    struct.pack_into("QQq", contents, clock_offset, *clock)
    struct.pack_into("Q", contents, seal_offset, 0)
    profile.write_bytes(contents)


TWO_HOSTS = """
set -e
mount -t tmpfs run /run
hostname near
printf '127.0.0.1 localhost\\n10.9.0.1 near\\n10.9.0.2 far\\n' > hosts
mount --bind hosts /etc/hosts
ip netns add far
ip link add near0 type veth peer name far0 netns far
ip address add 10.9.0.1/24 dev near0
ip -n far address add 10.9.0.2/24 dev far0
for link in lo near0; do ip link set $link up; done
for link in lo far0; do ip -n far link set $link up; done
exec "$@"
"""

# As ssh does, this passes no variable on. The far host was started 5 s earlier.
REMOTE_SHELL = """#!/bin/sh
while [ "${1#-}" != "$1" ]; do shift; done
shift
exec env -i PATH="$PATH" HOME=/tmp ip netns exec far \\
  unshare --uts --time --monotonic 5 --boottime 5 --fork sh -c "hostname far; $*"
"""


def on_two_hosts(family, form, program, flags):
    private = ["unshare", "--net", "--mount", "--uts", "sh", "-c", TWO_HOSTS, "sh"]
    shell = Path("remote-shell").resolve()
    shell.write_text(REMOTE_SHELL)
    shell.chmod(0o755)
    if harness.SANITIZE or execute(*private, shell, "far", "true").returncode != 0:
        pytest.skip("no second host can be made here")
    hosts = {
        "openmpi": ["--mca", "plm_rsh_agent", shell, "-H", "near,far", "-x", "HOME"],
        "mpich": ["-launcher", "ssh", "-launcher-exec", shell, "-hosts", "near,far"],
    }
    command = command_for(on_mpi(family, 2), [PROGRAMS / f"app_{family}", *program], flags, form)
    at = command.index(f"mpiexec.{family}") + 1
    result = execute(*private, *command[:at], *hosts[family], *command[at:])
    assert result.returncode == 0 and result.stderr.count("Saved in") == 1, result.stderr
    report = Report("run")
    assert [process["host"] for process in report["processes"]] == ["near", "far"]
    return report


def far_profile():
    """The run is first made into one with a file for each rank."""
    return harness.unpack(Path("run").rename("merged"), "run")[0]


@each_form
@each_mpi
def test_two_hosts_give_one_run_and_get_the_users_variables(family, form):
    report = on_two_hosts(family, form, ["variable", "MINE"], ["-e", "MINE=1", "--trace"])
    assert report["complete"] and all(process["traced"] for process in report["processes"])


@each_mpi
@timed
def test_with_clocks_seconds_apart_no_message_arrives_before_it_was_sent(family):
    on_two_hosts(family, "outside", ["messages"], ["--trace"])
    assert_no_message_arrives_early(24)
    mistune(far_profile(), -3)
    assert_no_message_arrives_early(24)
    report = Report("run")
    assert report["matching"]["out_of_order"] == 0
    expect_near(report.one("clocks", host="far")["shift_s"], 3, abs=0.01)


@timed
def test_a_delay_is_found_across_clocks_that_differ_and_drift():
    on_two_hosts("openmpi", "inside", ["delay", "collective"], ["--trace"])
    mistune(far_profile(), 7, rate=1.0005)
    assert_blames_rank_one(Report("run"), waiters=1)


@harness.needs_fake_cuda
@timed
def test_the_critical_path_goes_through_the_gpu_when_the_host_waits_for_it():
    launches = harness.launch("first", 1, 100, 300) + harness.launch("second", 2, 300, 400)
    aside = harness.launch("aside", 3, 100, 350, stream=8)
    report = harness.record(
        f"{harness.FAKE_START} push set-up; fake at 90000; pop; {launches} {aside}"
        "for hidden 50000;"
        "begin fence wait; fake enter cuCtxSynchronize_v2 4; fake at 401000; fake leave;"
        "end fence wait; finalize",
        "--trace",
        *harness.FAKE_FLAGS,
    )
    on_gpu = {step["label"]: step["total_s"] for step in report["critical_path"] if step["on_gpu"]}
    if expect_near(report.one("regions", name="set-up")["total_s"], 0.09, abs=0.04):
        expect_near(on_gpu, {"first": 0.2, "second": 0.1}, rel=0.25)
        assert "hidden" not in [step["label"] for step in report["critical_path"]]
    assert sum(step["total_s"] for step in report["critical_path"]) == pytest.approx(
        report["processes"][0]["wall_s"]
    )

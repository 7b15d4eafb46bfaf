# SPDX-License-Identifier: Apache-2.0
"""Each format's own reader finds the report's counts and totals."""
import re
from collections import Counter, defaultdict
from pathlib import Path
from types import SimpleNamespace

import pytest

import harness
from export import readers
from exports import Profile, copies_of
from harness import FAKE_FLAGS, FAKE_START, SEDOV, SOURCE, Report, quern, record, script, word

TIMELINES = {
    "perfetto": readers.perfetto,
    "chrome": readers.chrome,
    "otf2": readers.otf2,
    "sqlite": readers.sqlite_events,
}
PROFILES = {
    "cube": readers.cube,
    "hatchet": readers.hatchet,
    "pprof": readers.pprof,
    "folded": readers.folded,
    "csv": lambda path: readers.tree_rows(readers.csv_rows(path)),
    "sqlite": lambda path: readers.tree_rows(readers.query(path, "SELECT * FROM tree")),
}

# Enough kernels to fill several chunks of the trace and of OTF2.
THREADS = (
    "init; create s; allocate Host x 1 4096; repeat 3 {; push step; start s; push inner;"
    "threads 2 {; push work; repeat 2500 {; for axpy; reduce dot; }; pop; }; pop; stop s;"
    "scan inner 200; copy Host x Host y 4096 100; fence halo 50; counter residual 0.$i; mark saved;"
    "pop; }; deallocate Host x 1 4096; finalize"
)


def solver():
    command = [*harness.on_ranks(2), SEDOV, "--edge=6", "-i", 10, "-q"]
    assert quern("run", "--trace", "-o", "run", "--", *command).returncode == 0


def gpu():
    transcript = harness.H100_TRANSCRIPT.read_text()
    steps = f"{FAKE_START} metadata quern.empty_kernel_ns 860; {transcript} finalize"
    record(steps, "--trace", *FAKE_FLAGS)


def killed():
    steps = "init; push outer; repeat 20 {; for k 10; }; begin for last; raise 9"
    record(steps, "--trace", status=-9, stdout="")


RUNS = {
    "solver": solver,
    "threads": lambda: record(THREADS, "--trace", "--repeat=2", stdout="done\ndone\n"),
    "gpu": gpu,
    "killed": killed,
}


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """Makes each run once, and gives its path and its report."""
    made = {}

    def get(name):
        if name == "gpu" and not harness.FAKE_CUDA.exists():
            pytest.skip("the build found no CUDA headers")
        if name not in made:
            with pytest.MonkeyPatch.context() as patch:
                patch.chdir(folder := tmp_path_factory.mktemp(name))
                RUNS[name]()
            made[name] = folder / "run", Report(folder / "run")
        return made[name]

    return get


def named_nodes(report):
    """The report's tree, with each node's path of short names."""
    names = {kernel["label"]: kernel["name"] for kernel in report["kernels"]}
    paths = {0: ()}
    for node in report["tree"]:
        is_kernel = node["kind"] in ("for", "reduce", "scan", "device-kernel")
        name = names[node["label"]] if is_kernel else node["label"]
        paths[node["id"]] = (*paths[node["parent"]], name)
        yield paths[node["id"]], node


@pytest.mark.parametrize("name", RUNS)
@pytest.mark.parametrize("format", PROFILES)
def test_a_profile_has_the_reports_tree(export, recorded, format, name):
    run, report = recorded(name)
    found = PROFILES[format](export(format, *["--table=tree"] * (format == "csv"), run=run))
    expected = defaultdict(lambda: [0, 0.0])
    for path, node in named_nodes(report):
        expected[path][0] += node["calls"] if format != "folded" else 0
        expected[path][1] += node["total_s"]
    assert len(expected) >= 3 and found.keys() - {()} <= expected.keys()
    for path, (calls, seconds) in expected.items():
        assert found.get(path, [0, 0]) == [calls, pytest.approx(seconds, abs=1e-7)], path
    if format not in ("csv", "sqlite"):
        assert found[()][1] == pytest.approx(report["time"]["total_s"], abs=1e-7)


@pytest.mark.parametrize(
    "format, read",
    [
        ("cube", lambda path: readers.cube(path, "gpu_time")),
        ("hatchet", lambda path: readers.hatchet(path, "gpu time")),
        ("pprof", lambda path: readers.pprof(path, "gpu")),
        ("folded", readers.folded),
    ],
)
def test_a_profile_has_the_reports_gpu_times(export, recorded, format, read):
    run, report = recorded("gpu")
    found = read(export(format, *["--metric=gpu"] * (format == "folded"), run=run))
    expected = Counter()
    for path, node in named_nodes(report):
        expected[path] += node["device_s"] or 0
    assert sum(expected.values()) > 0.05
    for path, seconds in expected.items():
        assert found.get(path, [0, 0])[1] == pytest.approx(seconds, abs=1e-7), path


@pytest.mark.parametrize("name", RUNS)
@pytest.mark.parametrize("format", TIMELINES)
def test_a_timeline_has_the_reports_calls_and_times(export, recorded, format, name):
    run, report = recorded(name)
    timeline = TIMELINES[format](export(format, run=run))
    calls, seconds = Counter(), Counter()
    for each in timeline.slices:
        key = "GPU" if each.track.startswith("GPU") else each.name
        calls[key] += 1
        seconds[key] += (each.end_ns - each.start_ns) / 1e9

    expected = [
        (path[-1], node) for path, node in named_nodes(report) if "device" not in node["kind"]
    ]
    expected += [(each["label"], each) for each in report["sections"] + report["device_calls"]]
    expected += [("GPU", work) for work in report["device_work"]]
    for key in {key for key, _ in expected}:
        entries = [entry for other, entry in expected if other == key]
        assert calls[key] == sum(entry["calls"] + entry["unfinished"] for entry in entries), key
        assert seconds[key] == pytest.approx(
            sum(entry["total_s"] for entry in entries), abs=2e-9 * calls[key]
        )

    copied = [each.bytes for each in timeline.slices if each.track.endswith("main thread")]
    assert sum(filter(None, copied)) >= sum(copy["bytes"] for copy in report["copies"])
    for space in report["memory"]:
        peak = max(timeline.levels[f"{space['space']} memory"])
        assert peak == pytest.approx(space["largest_process"]["peak_bytes"], rel=1e-5)
    for counter in report["counters"]:
        assert timeline.levels[counter["label"]] == [0, 0.1, 0.2] * 2


@pytest.mark.parametrize("format", TIMELINES)
def test_open_slices_are_closed_at_a_kill_and_marked(export, recorded, format):
    run, report = recorded("killed")
    slices = TIMELINES[format](export(format, run=run)).slices
    end = pytest.approx(report["processes"][0]["wall_s"] * 1e9, abs=1)
    assert [(each.name, each.cut, each.end_ns) for each in slices[20:]] == [
        ("(the recording ends here)", None, end),
        ("last", "unfinished", end),
        ("outer", "unfinished", end),
    ]


@pytest.mark.parametrize("format", TIMELINES)
def test_a_flow_leads_from_each_launch_to_its_work(export, recorded, format):
    slices = TIMELINES[format](export(format, run=recorded("gpu")[0])).slices
    calls = {each.flow: each for each in slices if each.track == "main thread" and each.flow}
    (work,) = [each for each in slices if each.name == "long" and each.track.startswith("GPU")]
    (kernel,) = [each for each in slices if each.name == "long" and each is not work]
    assert kernel.start_ns <= calls[work.flow].start_ns <= kernel.end_ns
    on_gpu = {each.flow for each in slices if each.track.startswith("GPU")} - {None}
    assert len(on_gpu) > 20 and on_gpu <= calls.keys()


@pytest.mark.parametrize("format", TIMELINES)
def test_an_empty_trace_still_opens(export, format):
    record("init; for k; finalize", "--trace-filter=absent")
    assert TIMELINES[format](export(format)).slices == []


def test_each_rank_keeps_its_own_figures(export):
    from pycubexr import CubexParser

    ranks = "; ".join(
        f"PMI_RANK={rank} {harness.SCRIPTED} "
        f"{script(f'init; repeat {rank + 5} {{; for k; }}; finalize', f'rank{rank}')[1]}"
        for rank in (2, 0, 1)
    )
    assert quern("run", "-o", "run", "--", "sh", "-c", ranks).returncode == 0
    frame = readers.hatchet_frame(export("hatchet")).reset_index()
    assert frame[frame.name == "k"].sort_values("rank").calls.tolist() == [5, 6, 7]
    with CubexParser(export("cube")) as archive:
        visits = archive.get_metric_values(archive.get_metric_by_name("visits"))
        (kernel,) = archive.get_root_cnodes()[0].get_children()
        assert list(visits.cnode_values(kernel)) == [5, 6, 7]
    statement = (
        "SELECT calls FROM threads, processes ON process = id WHERE name = 'k' ORDER BY rank"
    )
    assert [row["calls"] for row in readers.query(export("sqlite"), statement)] == [5, 6, 7]


def test_only_the_rank_with_the_highest_peak_has_views_at_that_peak(export):
    record("init; allocate Host own 1 100; allocate Host common 2 30; finalize")
    copies_of([Profile(*Path("run").glob("*.qprof"))], [b"own"])(Path("job"), 4)
    statement = "SELECT label, at_largest_peak_bytes AS bytes FROM views WHERE bytes > 0"
    rows = readers.query(export("sqlite", run="job"), statement)
    assert {row["label"]: row["bytes"] for row in rows} == {"own of rank 3": 100, "common": 30}


def test_cube_has_zeros_for_the_kernels_that_a_rank_lacks(export):
    """The hosts take the ranks in turn, so Cube's columns are not in the order of the ranks."""
    from pycubexr import CubexParser

    profiles = []
    for steps in "for even; repeat 2 {; for own; }", "repeat 3 {; for own; }":
        record(f"init; {steps}; finalize", "--force")
        profiles += map(Profile, Path("run").glob("*.qprof"))
    copies_of(profiles, [b"own"])(Path("job"), 12)
    expected = {"even": {rank: 1 for rank in range(0, 12, 2)}}
    expected |= {f"own of rank {rank}": {rank: 2 + rank % 2} for rank in range(12)}

    with CubexParser(export("cube", run="job")) as archive:
        ranks = [0, 3, 6, 9, 1, 4, 7, 10, 2, 5, 8, 11]
        assert len(archive.get_locations()) == len(ranks)
        visits = archive.get_metric_values(archive.get_metric_by_name("visits"))
        assert expected == {
            node.region.name: {rank: n for rank, n in zip(ranks, visits.cnode_values(node)) if n}
            for node in archive.get_root_cnodes()[0].get_children()
        }


@pytest.mark.parametrize("name", ["solver", "gpu"])
def test_the_kernel_timers_file_has_kernels_and_regions(export, recorded, name):
    run, report = recorded(name)
    seconds, entries = readers.kp(export("kp", run=run))
    assert seconds == pytest.approx(sum(process["wall_s"] for process in report["processes"]))
    for kernel in report["kernels"]:
        total = kernel["total_s"] if kernel["device_s"] is None else kernel["device_s"]
        kind = {"reduce": 1, "scan": 2}.get(kernel["kind"], 0)
        assert entries.pop(kernel["label"]) == (kernel["calls"], total, kind)
    assert {name: (calls, kind) for name, (calls, _, kind) in entries.items()} == {
        name: (calls, 3) for name, calls in report.calls("regions").items()
    }


def test_the_manuals_query_gives_each_gpu_kernel_its_wait(export, recorded):
    (example,) = re.findall(
        r"(?s)```sql\n(.*?)```", (SOURCE / "docs/reference/exports.md").read_text()
    )
    rows = readers.query(export("sqlite", run=recorded("gpu")[0]), example)
    assert "long" in [row["name"] for row in rows]


# Each label, as formats with quoting keep it, and as those of lines and XML do.
LABELS = [
    (b'say "hi", it\'s', 'say "hi", it\'s', 'say "hi", it\'s'),
    (b"a;b'); DROP TABLE tree; --", "a;b'); DROP TABLE tree; --", "a;b'); DROP TABLE tree; --"),
    (b"two\nlines\r\x1b", "two\nlines\r\x1b", r"two\x0Alines\x0D\x1B"),
    (b"<b>&amp;</b>]]>", "<b>&amp;</b>]]>", "<b>&amp;</b>]]>"),
    (b"=SUM(A1)", "=SUM(A1)", "=SUM(A1)"),
    (b"bad \xff\xc3 \xc3\xa9", "bad \\xFF\\xC3 é", "bad \\xFF\\xC3 é"),
    (b"\xef\xbf\xbf %s {} \\", "\uffff %s {} \\", "\\xEF\\xBF\\xBF %s {} \\"),
    (b"long" * 2500, "long" * 2500, "long" * 2500),
    (b"step 3", "step 3", "step 3"),
    (b"", "(unnamed)", "(unnamed)"),
]


@pytest.fixture
def hostile():
    """Records LABELS, and gives them in both forms."""
    steps = "".join(
        f"push {word(label)}; for k 20; counter {word(label)} 1; pop;" for label, *_ in LABELS
    )
    record(f"init; {steps} finalize", "--trace")
    _, quoted, printable = map(list, zip(*LABELS))
    return SimpleNamespace(quoted=quoted, printable=printable)


@pytest.mark.parametrize("format", TIMELINES)
def test_labels_stay_text_in_a_timeline(export, hostile, format):
    timeline = TIMELINES[format](export(format))
    expected = hostile.printable if format == "otf2" else hostile.quoted
    assert [each.name for each in timeline.slices if each.name != "k"] == expected
    assert list(timeline.levels) == expected


@pytest.mark.parametrize("format", ["cube", "hatchet", "pprof"])
def test_labels_stay_text_in_a_profile(export, hostile, format):
    paths = PROFILES[format](export(format))
    expected = hostile.quoted if format == "hatchet" else hostile.printable
    assert {path[0] for path in paths if path} == set(expected)


def test_labels_stay_text_in_the_kernel_timers_file(export, hostile):
    assert readers.kp(export("kp"))[1].keys() == {"k", *hostile.printable}


def test_labels_stay_text_in_a_flame_graph(export, hostile):
    boxes = readers.flames(export("folded"))
    expected = {name.replace(";", r"\x3B").replace("p 3", "p␣3") for name in hostile.printable}
    # flamegraph.pl changes angle brackets itself.
    expected = {name.translate(str.maketrans("<>", "()")) for name in expected}
    assert {name for name, _ in boxes} == {"all", "scripted", "k", *expected}
    assert dict(boxes)["all"] == pytest.approx(Report("run")["time"]["total_s"] * 1e9, abs=20)


def test_no_label_is_a_formula_in_a_spreadsheet(export):
    labels = ["=1+1", "+1", "-1", "@A1", "\t=1", " =1", "'quoted", 'a,"b"\n', "bad \\xFF"]
    steps = "".join(f"for {word(label)};" for label in labels[:-1])
    record(f"init; {steps} for bad%20%FF; finalize")
    found = [row["name"] for row in readers.csv_rows(export("csv", "--table=tree"))]
    assert found == ["'" + label for label in labels[:7]] + labels[7:]


def test_messages_are_flows_in_perfetto_and_mpi_events_in_otf2(export, recorded):
    run, report = recorded("solver")
    count, size = (sum(link[key] for link in report["messages"]) for key in ("messages", "bytes"))
    for format in "perfetto", "chrome":
        slices = TIMELINES[format](export(format, run=run)).slices
        sent, received = (
            {each.flow: each for each in slices if each.name == name}
            for name in ("send", "receive")
        )
        assert sent.keys() == received.keys() and len(sent) == count > 0
        assert sum(each.bytes for each in received.values()) == size
        assert all(sent[flow].start_ns <= received[flow].start_ns for flow in sent)

    text = readers.output_of("otf2-print", "-Werror", export("otf2", run=run) / "traces.otf2")
    for kind, peer in ("ISEND", "Receiver"), ("IRECV", "Sender"):
        found = re.findall(
            rf"^MPI_{kind} +(\d) .* {peer}: (\d) .*WORLD.* Length: (\d+)", text, re.MULTILINE
        )
        assert len(found) == count and sum(int(length) for *_, length in found) == size
        assert all(int(own) == 1 - int(other) for own, other, _ in found)
    assert text.count("MPI_ISEND_COMPLETE") == text.count("MPI_IRECV_REQUEST") == count
    assert text.count("Operation: ALLREDUCE") == report.one("mpi", call="MPI_Allreduce")["calls"]

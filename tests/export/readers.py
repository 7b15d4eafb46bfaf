# SPDX-License-Identifier: Apache-2.0
"""Opens each export with a reader that is not quern's.

A timeline comes back as a Timeline. A profile comes back as the calls and the inclusive seconds of
each path of the tree, without the root that stands for the program.
"""
import contextlib
import csv
import json
import re
import sqlite3
import struct
import warnings
import xml.etree.ElementTree
from collections import defaultdict
from dataclasses import dataclass, field

from harness import execute

FLAMEGRAPH = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"
COZ_VIEWER = "/usr/share/coz-profiler/viewer/js/profile.js"


@dataclass
class Slice:
    track: str
    name: str
    start_ns: int
    end_ns: int = 0
    cut: str = None
    bytes: int = None
    flow: int = None


@dataclass
class Timeline:
    slices: list = field(default_factory=list)
    levels: dict = field(default_factory=lambda: defaultdict(list))


def output_of(*command):
    result = execute(*command)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def perfetto(path):
    """By the published schema, and the rules for sequences, interning and tracks."""
    from google.protobuf.unknown_fields import UnknownFieldSet
    from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as schema

    timeline, tracks, counters, pids, tids, names = Timeline(), {}, set(), set(), set(), {}
    stacks, latest = defaultdict(list), defaultdict(int)
    packets = schema.Trace.FromString(path.read_bytes()).packet
    assert packets[0].sequence_flags & schema.TracePacket.SEQ_INCREMENTAL_STATE_CLEARED
    for packet in packets:
        event, track = packet.track_event, packet.track_descriptor
        assert packet.trusted_packet_sequence_id == packets[0].trusted_packet_sequence_id != 0
        assert not any(len(UnknownFieldSet(message)) for message in (packet, event, track))
        names.update((entry.iid, entry.name) for entry in packet.interned_data.event_names)
        if packet.HasField("track_descriptor"):
            assert track.uuid not in tracks and track.parent_uuid in (0, *tracks)
            tracks[track.uuid] = track.name or track.thread.thread_name
            if track.HasField("counter"):
                counters.add(track.uuid)
            if track.HasField("process"):
                assert track.process.pid not in pids
                pids.add(track.process.pid)
            if track.HasField("thread"):
                assert track.thread.pid in pids and track.thread.tid not in tids
                tids.add(track.thread.tid)
        if not packet.HasField("track_event"):
            continue
        assert (event.type == event.TYPE_COUNTER) == (event.track_uuid in counters)
        if event.type == event.TYPE_COUNTER:
            value = getattr(event, event.WhichOneof("counter_value_field"))
            timeline.levels[tracks[event.track_uuid]].append(value)
            continue
        assert packet.timestamp >= latest[event.track_uuid]
        latest[event.track_uuid] = packet.timestamp
        stack = stacks[event.track_uuid]
        if event.type != event.TYPE_SLICE_END:
            assert packet.sequence_flags & schema.TracePacket.SEQ_NEEDS_INCREMENTAL_STATE
            stack.append(Slice(tracks[event.track_uuid], names[event.name_iid], packet.timestamp))
            stack[-1].flow = next(iter(event.flow_ids), None)
        for note in event.debug_annotations:
            setattr(stack[-1], note.name, getattr(note, note.WhichOneof("value")))
        if event.type != event.TYPE_SLICE_BEGIN:
            stack[-1].end_ns = packet.timestamp
            timeline.slices.append(stack.pop())
    assert not any(stacks.values())
    return timeline


def perfetto_samples(path):
    """The time and the functions, outermost first, of each sample."""
    from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as schema

    functions, mappings, frames, stacks, threads, samples = {}, set(), {}, {}, set(), []
    for packet in schema.Trace.FromString(path.read_bytes()).packet:
        known, sample, thread = (
            packet.interned_data,
            packet.perf_sample,
            packet.track_descriptor.thread,
        )
        functions.update((each.iid, each.str.decode()) for each in known.function_names)
        mappings.update(each.iid for each in known.mappings)
        assert all(each.mapping_id in mappings for each in known.frames)
        frames.update((each.iid, functions[each.function_name_id]) for each in known.frames)
        stacks.update(
            (each.iid, [frames[id] for id in each.frame_ids]) for each in known.callstacks
        )
        threads.add((thread.pid, thread.tid))
        if packet.HasField("perf_sample"):
            assert (sample.pid, sample.tid) in threads
            samples.append((packet.timestamp, tuple(stacks[sample.callstack_iid])))
    return samples


def chrome(path):
    timeline, tracks = Timeline(), {}
    for event in json.loads(path.read_text())["traceEvents"]:
        arguments = event.get("args", {})
        if event["name"] == "thread_name" and event["ph"] == "M":
            tracks[event["pid"], event["tid"]] = arguments["name"]
        elif event["ph"] in "Xi":
            start, duration = (round(1000 * event.get(key, 0)) for key in ("ts", "dur"))
            track = tracks[event["pid"], event["tid"]]
            marks = arguments.get("cut"), arguments.get("bytes")
            timeline.slices.append(Slice(track, event["name"], start, start + duration, *marks))
        elif event["ph"] in "sf":
            assert round(1000 * event["ts"]) == timeline.slices[-1].start_ns
            timeline.slices[-1].flow = event["id"]
        elif event["ph"] == "C":
            timeline.levels[event["name"]].extend(arguments.values())
    return timeline


def otf2(path):
    anchor = path / "traces.otf2"
    definitions = output_of("otf2-print", "-Werror", "--show-global-defs", anchor)
    tracks = dict(re.findall(r'^LOCATION +(\d+) +Name: "(.*?)" <', definitions, re.MULTILINE))
    timeline, stacks, current = Timeline(), defaultdict(list), None
    for line in output_of("otf2-print", "-Werror", anchor).splitlines():
        if found := re.fullmatch(r'(ENTER|LEAVE) +(\d+) +(\d+) +Region: "(.*)" <\d+>', line):
            kind, location, time, name = found.groups()
            if kind == "ENTER":
                stacks[location].append(current := Slice(tracks[location], name, int(time)))
            else:
                timeline.slices.append(current := stacks[location].pop())
                current.end_ns = int(time)
                assert current.name == name
        elif found := re.match(r'METRIC .*?Value: \("(.*)" <\d+>; DOUBLE; (.*)\)$', line):
            timeline.levels[found[1]].append(float(found[2]))
        elif "ADDITIONAL ATTRIBUTES" in line:
            for name, number, text in re.findall(r'\("(\w+)" <\d+>; \w+; (?:(\d+)|"(.*?)")', line):
                setattr(current, name, int(number) if number else text)
    assert not any(stacks.values())
    return timeline


def query(path, statement):
    return json.loads(output_of("sqlite3", "-json", "-readonly", path, statement) or "[]")


def sqlite_rows(path, table):
    """Through Python's module, which keeps every digit."""
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.row_factory = sqlite3.Row
        return [dict(row) for row in database.execute(f"SELECT * FROM {table}")]


def sqlite_events(path):
    timeline = Timeline()
    for row in query(path, "SELECT *, start_ns + duration_ns AS end_ns FROM events"):
        timeline.slices.append(Slice(**{key: row[key] for key in Slice.__annotations__}))
    for row in query(path, "SELECT * FROM levels"):
        timeline.levels[row["track"]].append(row["value"])
    return timeline


def add_up(own):
    """From each path's calls and self time, under a root, to inclusive times without the root."""
    totals = defaultdict(lambda: [0, 0.0])
    for path, calls, seconds in own:
        totals[path[1:]][0] += calls
        for length in range(1, len(path) + 1):
            totals[path[1:length]][1] += seconds
    return dict(totals)


def cube(path, metric="time"):
    from pycubexr import CubexParser

    with CubexParser(path) as archive:
        visits, times = (
            archive.get_metric_values(archive.get_metric_by_name(name))
            for name in ("visits", metric)
        )
        pending, own = [((), root) for root in archive.get_root_cnodes()], []
        while pending:
            above, node = pending.pop()
            names = (*above, node.region.name)
            own.append((names, int(visits.value(node)), float(times.value(node))))
            pending += [(names, child) for child in node.get_children()]
    return add_up(own)


def hatchet_frame(path):
    import hatchet

    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        return hatchet.GraphFrame.from_caliper(str(path)).dataframe


def hatchet(path, metric="time"):
    rows = hatchet_frame(path).reset_index().to_dict("records")
    above, paths = {}, []
    for node in (row["node"] for row in rows):
        paths.append((*above.get(id(node), ()), node.frame["name"]))
        above.update((id(child), paths[-1]) for child in node.children)
    totals = add_up((names, row["calls"], row[metric]) for names, row in zip(paths, rows))
    inclusive = defaultdict(float)
    for names, row in zip(paths, rows):
        inclusive[names[1:]] += row[f"{metric} (inc)"]
    assert all(abs(inclusive[names] - seconds) < 1e-6 for names, (_, seconds) in totals.items())
    return totals


def pprof(path, metric="time"):
    text = output_of("go", "tool", "pprof", "-raw", path)
    samples, locations = text.split("Samples:\n")[1].split("Mappings\n")[0].split("Locations\n")
    names = dict(re.findall(r"^ *(\d+): 0x0 M=1 (.*) \S*:\d+ s=0", locations, re.MULTILINE))
    heading, *lines = samples.splitlines()
    columns = [column.split("/")[0] for column in heading.split()]
    own = []
    for line in lines:
        values, stack = (part.split() for part in line.split(":"))
        row = dict(zip(columns, map(int, values)))
        own.append((tuple(names[id] for id in stack[::-1]), row["calls"], row[metric] / 1e9))
    return add_up(own)


def folded(path):
    stacks = [line.rpartition(" ") for line in path.read_text().splitlines()]
    return add_up((tuple(stack.split(";")), 0, int(value) / 1e9) for stack, _, value in stacks)


def flames(path):
    """The name and the value of each box that flamegraph.pl draws."""
    picture = output_of("perl", FLAMEGRAPH, "--minwidth=0", "--countname=ns", path)
    titles = xml.etree.ElementTree.fromstring(picture).iter("{http://www.w3.org/2000/svg}title")
    boxes = [re.fullmatch(r"(.*) \(([\d,]+) ns, [\d.]+%\)", title.text) for title in titles]
    return [(box[1], int(box[2].replace(",", ""))) for box in boxes]


def coz(path):
    """What Coz's viewer would plot: the gain by target, point and speed-up."""
    draw = """
        const files = process.argv.slice(1).map(name => require("fs").readFileSync(name, "utf8"));
        require("vm").runInThisContext(files[0]);
        const profile = new Profile(files[1], null, null, null, console.error);
        console.log(JSON.stringify(profile.getSpeedupData(2)));
    """
    return {
        (target["name"], point["name"], each["speedup"]): each["progress_speedup"]
        for target in json.loads(output_of("node", "-e", draw, COZ_VIEWER, path))
        for point in target["progress_points"]
        for each in point["measurements"]
    }


def csv_rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, strict=True))


def tree_rows(rows):
    paths, own = {0: ("",)}, []
    for row in rows:
        paths[int(row["id"])] = (*paths[int(row["parent"])], row["name"])
        own.append((paths[int(row["id"])], int(row["calls"]), float(row["self_s"])))
    return add_up(own)


def kp(path):
    """The run's seconds, and each entry's calls, seconds and kind by its name."""
    data, entries, at = path.read_bytes(), {}, 8
    while at < len(data):
        length, name_length = struct.unpack_from("=II", data, at)
        name, calls, seconds, _, kind = struct.unpack_from(f"={name_length}sQddI", data, at + 8)
        entries[name.decode()] = (calls, seconds, kind)
        at += 4 + length
    return struct.unpack_from("=d", data)[0], entries

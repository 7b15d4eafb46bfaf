# SPDX-License-Identifier: Apache-2.0
"""Random events, cut off by SIGKILL at a random point, against a plain model of what they mean."""
import random
from collections import Counter, defaultdict

import pytest

from harness import table, word

LABELS = ["a", "b", "é x", "long " * 9, "long " * 9 + "er"]
SPACES = ["Host", "Cuda"]


class Model:
    """Makes up one step at a time, and counts what it did."""

    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.open = []
        self.finished, self.copied, self.live, self.peak = (Counter() for _ in range(4))
        self.values = defaultdict(list)
        self.allocations = {}
        self.addresses = iter(range(1, 10**9))

    def step(self):
        kinds = [self.push, self.pop, self.pop, self.call, self.call, self.copy, self.count]
        make = self.chance.choice([*kinds, self.allocate, self.free])
        return make(self.chance.choice(LABELS))

    def push(self, label):
        self.open.append(("region", label))
        return f"push {word(label)}"

    def pop(self, _):
        if self.open:
            self.finished[tuple(self.open)] += 1
            self.open.pop()
        return "pop"

    def call(self, label):
        kind = self.chance.choice(["for", "reduce", "scan", "fence"])
        self.finished[(*self.open, (kind, label))] += 1
        return f"{kind} {word(label)}"

    def copy(self, label):
        size = self.chance.randrange(1 << 40)
        self.copied[label] += size
        return f"copy Host {word(label)} Cuda target {size}"

    def count(self, label):
        self.values[label].append(self.chance.randrange(-99, 99))
        return f"counter {word(label)} {self.values[label][-1]}"

    def allocate(self, label):
        space, address, size = (
            self.chance.choice(SPACES),
            next(self.addresses),
            self.chance.randrange(1, 9999),
        )
        self.allocations[address] = (space, label, size)
        self.live[space] += size
        self.peak[space] = max(self.peak[space], self.live[space])
        return f"allocate {space} {word(label)} {address} {size}"

    def free(self, _):
        if not self.allocations:
            return ""
        address = self.chance.choice(list(self.allocations))
        space, label, size = self.allocations.pop(address)
        self.live[space] -= size
        return f"deallocate {space} {word(label)} {address} {size}"


def paths_of(report):
    """Of regions, kernels and fences, by node."""
    paths = {0: ()}
    for node in report["tree"]:
        if node["kind"] in ("region", "for", "reduce", "scan", "fence"):
            paths[node["id"]] = (*paths[node["parent"]], (node["kind"], node["label"]))
    return paths


@pytest.mark.parametrize("seed", range(12))
def test_a_run_holds_just_what_happened_before_the_cut(record, seed):
    model = Model(seed)
    steps = [model.step() for _ in range(model.chance.randrange(1, 4 ** (1 + seed % 6)))]
    is_traced = seed % 4 < 2
    report = record(
        f"init; {';'.join(steps)}; raise 9", *["--trace"] * is_traced, status=-9, stdout=""
    )

    paths = paths_of(report)
    assert (
        +Counter({paths[n["id"]]: n["calls"] for n in report["tree"] if n["id"] in paths})
        == model.finished
    )
    assert report["processes"][0]["open"] == [label for _, label in model.open]
    assert {each["from"]: each["bytes"] for each in report["copies"]} == model.copied
    assert {
        each["space"]: (each["peak_bytes"], each["live_bytes"]) for each in report["memory"]
    } == {space: (peak, model.live[space]) for space, peak in model.peak.items()}
    assert {
        each["label"]: (each["min"], each["max"], each["last"]) for each in report["counters"]
    } == {label: (min(values), max(values), values[-1]) for label, values in model.values.items()}
    if is_traced:
        unfinished = Counter(tuple(model.open[: depth + 1]) for depth in range(len(model.open)))
        traced = Counter(
            paths[row["node"]] for row in table("events") if row["node"] and row["node"] in paths
        )
        assert traced == model.finished + unfinished

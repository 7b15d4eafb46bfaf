# SPDX-License-Identifier: Apache-2.0
"""Samples and experiments, as each format's own reader finds them."""
from collections import Counter

import pytest

import harness
from export import readers
from harness import SAMPLED_RUN, STORED_RUN, Report, quern


def stacks_in(report, figure):
    """By the names from the outermost region to the innermost function."""
    names = {0: (), None: ()}
    for node in report["tree"]:
        names[node["id"]] = (*names[node["parent"]], node["label"])
    stacks = Counter()
    for stack in report["stacks"]:
        functions = (report["frames"][index]["function"] for index in stack["frames"])
        stacks[(*names[stack["id"]], *functions)] += stack[figure]
    return stacks


@pytest.fixture
def report():
    steps = "init; spin 30000; push step; for k 100000; threads 2 {; spin 50000; }; pop; finalize"
    return harness.record(steps, "--sample", "--trace")


@pytest.mark.parametrize("format", ["pprof", "folded"])
def test_each_stack_has_its_cpu_time_under_its_kernel(report, export, format):
    if format == "pprof":
        found = readers.pprof(export("pprof"), "cpu")
    else:
        found = readers.folded(export("folded", "--metric=cpu"))
    expected = readers.add_up(
        (("", *names), 0, time) for names, time in stacks_in(report, "cpu_s").items()
    )
    assert ("step", "k") in expected
    assert {names: time for names, (_, time) in found.items() if time} == pytest.approx(
        {names: time for names, (_, time) in expected.items()}, abs=1e-6
    )


def test_perfetto_has_each_sample_within_its_kernel(report, export):
    path = export("perfetto")
    samples = readers.perfetto_samples(path)
    assert Counter(names for _, names in samples) == stacks_in(report, "samples")
    (kernel,) = [each for each in readers.perfetto(path).slices if each.name == "k"]
    # A sample may come after the kernel's end was read from the clock, and before it was stored.
    moments = sorted(at for at, names in samples if "k" in names)
    assert kernel.start_ns <= moments[0] and moments[-2] <= kernel.end_ns


def test_cozs_viewer_plots_the_reports_gains(export):
    plotted = readers.coz(export("coz", run=SAMPLED_RUN))
    predictions = Report(SAMPLED_RUN)["predictions"]
    assert len(predictions) == 2
    for prediction in predictions:
        (speedup,) = prediction["speedups"]
        target = f"{prediction['name']} (kernel)"
        assert plotted[target, "step", 0.5] == pytest.approx(speedup["gain"]["value"], abs=0.01)
        assert -plotted[target, "request (latency)", 0.5] == pytest.approx(
            speedup["latency_gain"]["value"], abs=0.01
        )


@pytest.mark.parametrize(
    "flags, cure",
    [(["--format=coz"], "quern causal"), (["--format=folded", "--metric=cpu"], "--sample")],
)
def test_a_run_without_samples_or_experiments_says_how_to_get_them(flags, cure):
    result = quern("export", STORED_RUN, *flags)
    assert result.returncode == 2 and cure in result.stderr

# SPDX-License-Identifier: Apache-2.0
"""Bad input says what is wrong and how to mend it."""
import os
import re

import pytest

from harness import QUERN, SOURCE, STORED_RUN, execute, output_of, quern


@pytest.mark.parametrize(
    "arguments, words",
    [
        (["run"], "quern run -- ./app"),
        (["run", "--"], "quern run -- ./app"),
        (["run", "--typo", "--", "true"], "--typo is not an option"),
        (
            ["run", "--storage=tape", "--", "true"],
            '--storage takes auto|mapped|snapshot, not "tape"',
        ),
        (["run", "--repeat", "0", "--", "true"], "--repeat takes a whole number from 1"),
        (["run", "--snapshot-ms=-1", "--", "true"], "1..3600000"),
        (["run", "-e", "NAME", "--", "true"], "NAME=VALUE"),
        (["run", "-e", "QUERN_GPU=yes", "--", "true"], "QUERN_GPU=yes is not valid"),
        (["run", "--trace-last=0", "--", "true"], "--trace-last takes a time such as 5s"),
        (["run", "--trace-time=5..2", "--", "true"], "a window such as 10s..12s"),
        (["run", "--trace-region=step", "--", "true"], "such as step:100..110"),
        (["run", "-e", "QUERN_TRACE=yes", "--", "true"], "QUERN_TRACE=yes is not valid"),
        (["export", STORED_RUN], "--format perfetto|chrome|"),
        (["export", STORED_RUN, "--format=svg"], 'coz, not "svg"'),
        (["export", STORED_RUN, "--format=kp", "--table=tree"], "--table is only for --format csv"),
        (["export", STORED_RUN, "--format=kp", "--metric=gpu"], "--metric is only for"),
        (["export", STORED_RUN, "--format=kp", "-o", ""], "the name of a file"),
        (["export", STORED_RUN, "--format=kp", "-o", "absent/x"], "cannot write absent/x: No such"),
        (["export", STORED_RUN, "--format=kp", "-o", "."], "is a folder"),
        (["export", STORED_RUN, "--format=cube", "-o", "-"], "cannot be written to a pipe"),
        (["report", STORED_RUN, "--rank=1-3"], "ranks such as 3 or 0..7,12"),
        (["report", STORED_RUN, "--rank=5"], "has no such rank"),
        (["scaling", STORED_RUN], "name two or more runs"),
        (["scaling", STORED_RUN, STORED_RUN], "Name runs of different sizes"),
        (["pack", STORED_RUN, "-o", "absent/x"], "cannot write absent/x: No such"),
        (["diff", "/dev/zero", STORED_RUN], "over the limit of 256 MiB"),
        (["./app"], "quern run -- ./app"),
        (["report"], "there is no run in this folder"),
        (["report", "absent\x1b"], r"absent\x1B: No such file"),
        (["report", "."], "holds no quern run"),
        (["report", STORED_RUN, "extra"], "quern report --help"),
        (["report", STORED_RUN, "--sort=size"], "time|calls|first"),
        (["report", STORED_RUN, "--min-share=nan"], "a percentage"),
        (["report", STORED_RUN, "--region=absent"], 'no region called "absent"'),
    ],
)
def test_an_error_is_one_line_and_status_two(arguments, words):
    result = quern(*arguments)
    assert (result.returncode, result.stdout, os.listdir()) == (2, "", [])
    assert words in result.stderr and result.stderr.count("\n") == 1


def test_output_that_cannot_be_written_is_an_error():
    result = execute("sh", "-c", '"$0" report "$1" > /dev/full', QUERN, STORED_RUN)
    assert result.returncode == 2 and "No space left" in result.stderr


def test_the_version_is_the_projects():
    version = re.search(r"^  VERSION (\S+)", (SOURCE / "CMakeLists.txt").read_text(), re.M)[1]
    assert output_of("--version") == f"quern {version}\n"

# SPDX-License-Identifier: Apache-2.0
"""The command gets the signals that it would get alone, each once."""
import contextlib
import os
import pty
import signal
import subprocess
import sys
import termios
from pathlib import Path

import pytest

from harness import QUERN, environment, execute, quern
from launch.processes import children_of, has_ended, state_of, wait_until

# Prints the signals that reach it. The launcher keeps their order, so once LAST has come by way of
# the launcher, no copy of an earlier one can follow.
LAST = signal.SIGRTMAX - 1
LISTENER = f"""
import os, signal, sys
wanted = set(map(int, sys.argv[1:])) | {{{LAST}}}
signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
signal.alarm(60)
print(os.getpid(), flush=True)
while (number := signal.sigwaitinfo(wanted).si_signo) != {LAST}:
    print(number, flush=True)
"""
NO_LEAK_CHECK = {"LSAN_OPTIONS": "detect_leaks=0"}


def listening(*numbers, first=""):
    listener = [sys.executable, "-Sc", first + LISTENER, *(str(int(each)) for each in numbers)]
    return [str(QUERN), "run", "-q", "--", *listener]


class Job(subprocess.Popen):
    """A launcher in a process group of its own, as a shell starts it."""

    def __init__(self, command):
        variables = environment(**NO_LEAK_CHECK)
        super().__init__(command, stdout=subprocess.PIPE, env=variables, preexec_fn=os.setpgrp)
        self.program = self.next_number()

    def __exit__(self, *details):
        self.kill()
        super().__exit__(*details)

    def next_number(self):
        return int(self.stdout.readline())

    def send(self, target, number):
        pids = {
            "launcher": [self.pid],
            "program": [self.program],
            "group": [-self.pid],
            "each process": [self.pid, *children_of(self.pid)],  # as Slurm and systemd do
        }
        for pid in pids[target]:
            os.kill(pid, number)

    def finish(self):
        """The signals that came and have not been read yet."""
        self.send("launcher", LAST)
        rest = [int(line) for line in self.stdout]
        assert self.wait() == 0
        return rest


@pytest.mark.parametrize("target", ["launcher", "program", "group", "each process"])
def test_every_signal_arrives_once(target):
    numbers = sorted(set(range(1, 32)) - {signal.SIGKILL, signal.SIGSTOP}) + [signal.SIGRTMIN]
    # It would cancel a signal to stop that is still pending.
    numbers.remove(signal.SIGCONT)
    with Job(listening(*numbers, signal.SIGCONT)) as job:
        for number in numbers:
            job.send(target, number)
        assert sorted(job.next_number() for _ in numbers) == numbers
        job.send(target, signal.SIGCONT)
        assert job.next_number() == signal.SIGCONT
        assert job.finish() == []


@pytest.mark.parametrize("target", ["launcher", "group"])
def test_a_second_signal_arrives_too(target):
    with Job(listening(signal.SIGTERM, signal.SIGRTMIN)) as job:
        for _ in range(2):
            job.send(target, signal.SIGTERM)
            assert job.next_number() == signal.SIGTERM
        for _ in range(50):
            job.send(target, signal.SIGRTMIN)
        assert job.finish() == [signal.SIGRTMIN] * 50


def test_a_command_that_makes_its_own_group_still_gets_the_groups_signals():
    with Job(listening(signal.SIGTERM, first="import os; os.setpgrp()")) as job:
        job.send("group", signal.SIGTERM)
        assert job.finish() == [signal.SIGTERM]


def test_the_terminals_signals_arrive_once():
    numbers = [signal.SIGINT, signal.SIGQUIT, signal.SIGTSTP, signal.SIGWINCH]
    pid, terminal = pty.fork()
    if pid == 0:
        os.execve(QUERN, listening(*numbers), environment(**NO_LEAK_CHECK))
    settings = termios.tcgetattr(terminal)
    settings[3] = settings[3] & ~termios.ECHO | termios.NOFLSH
    termios.tcsetattr(terminal, termios.TCSANOW, settings)
    with open(terminal, "rb") as screen:
        screen.readline()
        os.write(terminal, b"\x03\x1c\x1a")
        termios.tcsetwinsize(terminal, (30, 90))
        assert sorted(int(screen.readline()) for _ in numbers) == numbers
        os.kill(pid, LAST)
        assert os.waitpid(pid, 0)[1] == 0
        with contextlib.suppress(OSError):  # a terminal's way to say that nothing is left
            pytest.fail(f"another signal: {screen.readline()!r}")


def assert_stops(job):
    """As a shell would see it."""
    wait_until(lambda: state_of(job.pid) == state_of(job.program) == "T")
    assert os.WSTOPSIG(os.waitpid(job.pid, os.WUNTRACED)[1]) == signal.SIGTSTP


@pytest.mark.parametrize("target", ["launcher", "group"])
def test_a_job_stops_and_continues_as_one(target):
    with Job(listening(signal.SIGCONT)) as job:
        for _ in range(2):
            job.send(target, signal.SIGTSTP)
            assert_stops(job)
            job.send(target, signal.SIGCONT)
            assert job.next_number() == signal.SIGCONT
        assert job.finish() == []


def test_a_command_may_suspend_its_own_job():
    with Job([QUERN, "run", "-q", "--", "sh", "-c", "echo $$; kill -TSTP 0; exit 7"]) as job:
        assert_stops(job)
        job.send("group", signal.SIGCONT)
        assert job.wait() == 7


def test_the_launcher_goes_on_when_only_the_command_is_stopped_and_continued():
    with Job(listening()) as job:
        job.send("program", signal.SIGSTOP)
        wait_until(lambda: state_of(job.program) == "T")
        job.send("program", signal.SIGCONT)
        assert job.finish() == []


# The kernel forgets to kill an orphan that has changed its user.
AS_ANOTHER_USER = "import os; os.getuid() or os.setuid(65534)"


@pytest.mark.parametrize("first", ["", "import os; os.setsid()", AS_ANOTHER_USER])
def test_killing_the_launcher_ends_the_command_and_leaves_no_process(storage, first):
    command = listening(first=first)
    with Job([*command[:2], "--storage", storage, *command[2:]]) as job:
        processes = children_of(job.pid)
        assert job.program in processes
        job.kill()
        wait_until(lambda: all(map(has_ended, processes)))
    assert list(Path(os.environ["TMPDIR"]).iterdir()) == []


def test_the_signal_mask_and_ignored_signals_are_inherited():
    def prepare():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGUSR2})

    look = ["grep", "-E", "Sig(Blk|Ign)", "/proc/self/status"]
    result = quern("run", "--", *look, preexec_fn=prepare)
    assert (result.returncode, result.stdout) == (0, execute(*look, preexec_fn=prepare).stdout)

# SPDX-License-Identifier: Apache-2.0
"""The command gets the signals that it would get alone."""
import os
import pty
import signal
import subprocess
import sys

import pytest

from harness import QUERN, environment, execute, quern

# Exits with the count of how often the signal in its argument reached it.
COUNTER = [
    sys.executable,
    "-c",
    """
import signal, sys
wanted = {int(sys.argv[1])}
signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
print("ready", flush=True)
count = 0
while signal.sigtimedwait(wanted, 0.3 if count else 30):
    count += 1
sys.exit(count)
""",
]
NO_LEAK_CHECK = {"LSAN_OPTIONS": "detect_leaks=0"}


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGUSR1])
def test_a_signal_to_the_launcher_reaches_the_command(number):
    with subprocess.Popen(
        [QUERN, "run", "-q", "--", *COUNTER, str(number.value)],
        stdout=subprocess.PIPE,
        env=environment(**NO_LEAK_CHECK),
    ) as job:
        job.stdout.readline()
        job.send_signal(number)
        assert job.wait() == 1


def test_the_terminals_interrupt_arrives_once():
    command = ["quern", "run", "-q", "--", *COUNTER, str(signal.SIGINT.value)]
    pid, terminal = pty.fork()
    if pid == 0:
        os.execve(QUERN, command, environment(**NO_LEAK_CHECK))
    assert b"ready" in os.read(terminal, 100)
    os.write(terminal, b"\x03")
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == 1


def test_the_signal_mask_and_ignored_signals_are_inherited():
    def prepare():
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGUSR2})

    look = ["grep", "-E", "Sig(Blk|Ign)", "/proc/self/status"]
    result = quern("run", "--", *look, preexec_fn=prepare)
    assert (result.returncode, result.stdout) == (0, execute(*look, preexec_fn=prepare).stdout)

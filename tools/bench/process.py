"""Runs a command and says what it cost."""

import os
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Container, Sequence
from dataclasses import dataclass

TIME_LIMIT_SECONDS = 1800


class Unavailable(Exception):
    """A peer is not installed, or has no version of a model."""


class Failed(Exception):
    """A command ended badly."""


@dataclass(frozen=True)
class Cost:
    cpu: float
    wall: float
    peak_bytes: int
    output: str


def measure(command: Sequence[object], statuses: Container[int] = (0,)) -> Cost:
    """The times cover the whole process, with its threads and children."""
    words = [str(word) for word in command]
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        start = time.perf_counter()
        child = subprocess.Popen(words, stdout=out, stderr=err)
        limit = threading.Timer(TIME_LIMIT_SECONDS, os.kill, (child.pid, signal.SIGKILL))
        limit.daemon = True
        limit.start()
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        limit.cancel()
        child.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        if child.returncode not in statuses:
            raise Failed(f"{words[0]} ended with status {child.returncode}: {err.read().strip()[-600:]}")
        return Cost(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss * 1024, out.read())

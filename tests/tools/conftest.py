"""Runs the built commands as a user would, each test in an empty folder of its own."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("FUNNEL_BUILD", ROOT / "build"))
HANG_SECONDS = 300
os.environ["LSAN_OPTIONS"] = f"suppressions={ROOT / 'tests/tools/leaks.supp'}:print_suppressions=0"


class Commands:
    def __init__(self, folder):
        self.folder = folder

    def line(self, command, *arguments):
        return [str(BUILD / "bin" / command), *map(str, arguments)]

    def __call__(self, command, *arguments, status=0, **options):
        """Returns the finished process, whose exit status must be `status` or one of them."""
        done = subprocess.run(
            self.line(command, *arguments),
            cwd=self.folder,
            capture_output=True,
            encoding="utf-8",
            timeout=HANG_SECONDS,
            **options,
        )
        allowed = status if isinstance(status, tuple) else (status,)
        assert done.returncode in allowed, f"exit {done.returncode}\n{done.stdout[-2000:]}\n{done.stderr}"
        assert "Sanitizer" not in done.stderr and "runtime error" not in done.stderr, done.stderr
        return done

    def json(self, command, *arguments, **options):
        return json.loads(self(command, *arguments, "--json", **options).stdout)


@pytest.fixture
def run(tmp_path):
    """run("mcmc-run", "-e", "x^2", status=0), or run.json(..) for what --json prints."""
    return Commands(tmp_path)

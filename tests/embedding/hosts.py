"""What the tests of the installed library share."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("FUNNEL_BUILD", ROOT / "build"))
FUNNEL = (ROOT / "models/funnel.dsl").read_text()


def output(*line, cwd=None, **variables):
    """Standard output of a command that must succeed. It is no part of the make that runs the tests."""
    environment = {key: value for key, value in os.environ.items() if not key.startswith(("MAKE", "MFLAGS"))}
    done = subprocess.run(
        list(map(str, line)), cwd=cwd, env=environment | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    return done.stdout


def expect_command_samples_funnel(mcmc_run, cwd):
    result = json.loads(output(mcmc_run, "-e", FUNNEL, "--seed", 1, "--json", cwd=cwd))
    assert result["variables"]["v"]["sd"] == pytest.approx(3, rel=0.1)

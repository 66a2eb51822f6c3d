# mypy: disable-error-code="import-not-found, import-untyped"
"""Compiles Stan programs once, into a cache keyed by their text, and remembers what that cost."""

import hashlib
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from bench.process import Unavailable, measure

TUNED = ["STANCFLAGS=--O1", "CXXFLAGS_OPTIM=-march=native", "STAN_NO_RANGE_CHECKS=true"]
CMDSTAN_PACKAGE = "cmdstan=2.39"


@dataclass(frozen=True)
class Compiled:
    path: Path
    seconds: float


def cache() -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "funnel-bench"
    return Path(os.environ.get("FUNNEL_BENCH_CACHE", default)).resolve()


def cmdstan_home() -> Path:
    """$CMDSTAN, or else a copy from conda-forge, which is installed into the cache on first use."""
    if "CMDSTAN" in os.environ:
        return Path(os.environ["CMDSTAN"])
    prefix = cache() / "conda"
    if not prefix.exists():
        try:
            command = ["micromamba", "create", "-qy", "-p", str(prefix), "-c", "conda-forge", CMDSTAN_PACKAGE]
            subprocess.run(command, check=True)
        except (OSError, subprocess.CalledProcessError) as error:
            raise Unavailable(f"set CMDSTAN, or install micromamba ({error})") from error
    return prefix.resolve() / "bin" / "cmdstan"


def bridgestan_home() -> Path:
    try:
        from bridgestan.compile import get_bridgestan_path

        return Path(get_bridgestan_path())
    except Exception as error:
        raise Unavailable(f"set BRIDGESTAN to BridgeStan's source ({error})") from error


def folder_for(tool: str, program: Path) -> Path:
    return cache() / tool / hashlib.sha256(program.read_bytes()).hexdigest()[:16]


def make(program: Path, target: Path, home: Path, options: list[str]) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    (target.parent / "model.stan").write_bytes(program.read_bytes())
    cost = measure(["make", "-C", home, *TUNED, *options, target])
    (target.parent / "seconds").write_text(f"{cost.cpu:.2f}")


def is_built(target: Path) -> bool:
    return (target.parent / "seconds").exists()


def compiled(target: Path) -> Compiled:
    return Compiled(target, float((target.parent / "seconds").read_text()))


def cmdstan_program(program: Path) -> Compiled:
    target = folder_for("cmdstan", program) / "model"
    if not is_built(target):
        home = cmdstan_home()
        conda_compilers = [f"CXX={path}" for path in home.parent.glob("*-conda-linux-gnu-c++")]
        make(program, target, home, ["PRECOMPILED_HEADERS=true", *conda_compilers])
    return compiled(target)


def bridgestan_library(program: Path) -> Compiled:
    target = folder_for("bridgestan", program) / "model_model.so"
    if not is_built(target):
        make(program, target, bridgestan_home(), ["STAN_THREADS=true"])
    return compiled(target)

"""Measures samplers on a case. Each figure is stored, so that a later run can keep those of the peers."""

import json
import re
import statistics
import sys
import tempfile
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from bench import judge, samplers
from bench.cases import Case
from bench.process import Failed, Unavailable

REFERENCE_DRAWS = 10_000
MOST_DENSE = 200  # variables; a dense metric over more cannot be learnt in the warm-up


@dataclass(frozen=True)
class Run:
    variant: str
    ess: float = 0.0
    cpu: float = 0.0
    wall: float = 0.0
    compile_seconds: float = 0.0
    fault: str = ""

    def rate(self, clock: str) -> float:
        return 0.0 if self.fault else self.ess / float(getattr(self, clock))


@dataclass(frozen=True)
class Row:
    case: str
    runs: dict[str, list[Run]]  # by sampler: its best variant, on each seed
    gradient_ns: dict[str, float]

    def median(self, sampler: str, figure: Callable[[Run], float]) -> float | None:
        """Over the runs that count."""
        figures = [figure(run) for run in self.runs.get(sampler, []) if not run.fault]
        return statistics.median(figures) if figures else None


def reference_for(case: Case) -> judge.Reference:
    """The corpus's, or else a long CmdStan run, without constants and the twin's own auxiliary variables."""
    path = case.reference or case.folder / "reference.json"
    if not path.exists():
        with tempfile.TemporaryDirectory() as scratch:
            draws = samplers.run_cmdstan(case, "diag", 0, Path(scratch), REFERENCE_DRAWS).draws
        words = set(re.findall(r"\w+", re.sub("#.*", "", case.model.read_text())))
        shared = {name: x for name, x in draws.items() if name.partition("[")[0] in words and x.std() > 0}
        path.write_text(json.dumps({"posterior": judge.reference_from(shared)}))
    return {name: judge.Moments(*row) for name, row in json.loads(path.read_text())["posterior"].items()}


@dataclass(frozen=True)
class Comparison:
    samplers: list[str]
    seeds: list[int]
    results: Path
    keep: set[str]  # the samplers whose stored figures stand
    measure_missing: bool  # or else leave out what such a sampler has not stored

    def recall(self, case: Case, sampler: str, what: str, measure: Callable[[Path], Any]) -> Any:
        path = self.results / case.folder.name / f"{sampler}-{what}.json"
        if sampler in self.keep and path.exists():
            return json.loads(path.read_text())
        if sampler in self.keep and not self.measure_missing:
            return None
        try:
            with tempfile.TemporaryDirectory() as scratch:
                figures = measure(Path(scratch))
        except (Unavailable, Failed) as error:
            print(f"{case.name} {sampler}: {error}", file=sys.stderr)
            return None
        print(f"{case.name} {sampler} {what}: {figures}", file=sys.stderr)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(figures))
        return figures

    def run(self, case: Case, sampler: str, variant: str, seed: int) -> Run | None:
        def measure(scratch: Path) -> dict[str, Any]:
            try:
                sample = samplers.SAMPLERS[sampler].run(case, variant, seed, scratch)
            except Failed as error:
                return asdict(Run(variant, fault=str(error)))
            ess, fault = judge.judge(sample.draws, reference_for(case))
            return asdict(
                Run(variant, ess, sample.cpu, sample.wall, sample.compile_seconds, sample.fault or fault)
            )

        figures = self.recall(case, sampler, f"{variant}-{seed}", measure)
        return Run(**figures) if figures else None

    def best_runs(self, case: Case, sampler: str) -> list[Run]:
        small = len(reference_for(case)) <= MOST_DENSE
        variants = [variant for variant in samplers.SAMPLERS[sampler].variants if small or variant != "dense"]
        tried = [run for variant in variants if (run := self.run(case, sampler, variant, self.seeds[0]))]
        if not tried:
            return []
        best = max(tried, key=lambda run: (run.rate("cpu"), run.ess))
        return [
            best,
            *(run for seed in self.seeds[1:] if (run := self.run(case, sampler, best.variant, seed))),
        ]

    def row(self, case: Case) -> Row:
        timers: dict[str, Callable[[Path], float]] = {
            "funnel": lambda _: samplers.funnel_timing(case.funnel_arguments)["jit_ns"],
            "cmdstan": lambda scratch: samplers.cmdstan_gradient_ns(case, scratch),
        }
        gradients = {
            sampler: nanoseconds
            for sampler, timer in timers.items()
            if sampler in self.samplers and (nanoseconds := self.recall(case, sampler, "gradient", timer))
        }
        return Row(
            case.name, {sampler: self.best_runs(case, sampler) for sampler in self.samplers}, gradients
        )

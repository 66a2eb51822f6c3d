"""A case is a model in both languages, with its data."""

import csv
import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from bench import simulate
from bench.stan_build import cache

MODELS = Path(__file__).parent / "models"
DATA_SEED = 1


@dataclass(frozen=True)
class Case:
    name: str
    model: Path
    twin: Path
    data: Path | None
    reference: Path | None = None

    @cached_property
    def folder(self) -> Path:
        """Holds what is worked out from the twin and the data, for as long as they stay the same."""
        digest = hashlib.sha256(self.twin.read_bytes() + (self.data.read_bytes() if self.data else b""))
        path = cache() / "cases" / f"{self.name}-{digest.hexdigest()[:12]}"
        path.mkdir(parents=True, exist_ok=True)
        return path

    @property
    def funnel_arguments(self) -> list[object]:
        return [self.model, "--data", self.data] if self.data else [self.model]

    @cached_property
    def stan_data(self) -> Path:
        """The twins read an array's length as n_NAME, and a matrix's width as m_NAME."""
        arrays = read_arrays(self.data) if self.data else {}
        for name, value in list(arrays.items()):
            arrays.update(zip((f"n_{name}", f"m_{name}"), np.shape(value), strict=False))
        path = self.folder / "stan.json"
        path.write_text(json.dumps(arrays))
        return path


def read_arrays(path: Path) -> dict[str, Any]:
    if path.suffix == ".json":
        return dict(json.loads(path.read_text()))
    with path.open(newline="") as file:
        header, *rows = csv.reader(file)
    return {name: [json.loads(row[i]) for row in rows] for i, name in enumerate(header)}


def write_data(simulator: simulate.Simulator, path: Path) -> Path | None:
    arrays = simulator(np.random.default_rng(DATA_SEED))
    if not arrays:
        return None
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    partial.write_text(json.dumps({name: array.round(6).tolist() for name, array in arrays.items()}))
    return partial.replace(path)


def generated(suite: str) -> list[Case]:
    cases = []
    for simulator in simulate.SUITES[suite]:
        name = simulator.__name__
        data = write_data(simulator, cache() / "data" / f"{name}.json")
        cases.append(Case(name, MODELS / f"{name}.dsl", MODELS / f"{name}.stan", data))
    return cases


def corpus(root: Path) -> list[Case]:
    return [
        Case(f.name, f / "model.dsl", f / "model.stan", next(f.glob("data.*"), None), f / "reference.json")
        for f in sorted(model.parent for model in root.resolve().glob("*/model.dsl"))
    ]

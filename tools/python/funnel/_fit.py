"""The results of sampling."""

import importlib
import math
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ._data import Array

if TYPE_CHECKING:
    from ._core import Run

_ARVIZ_NAMES = {
    "divergent": "diverging",
    "accept_stat": "acceptance_rate",
    "stepsize": "step_size",
    "treedepth": "tree_depth",
    "n_leapfrog": "n_steps",
}


class Summary(NamedTuple):
    """Of one element. A figure that the draws do not define is NaN."""

    mean: float
    mcse: float
    sd: float
    q5: float
    q50: float
    q95: float
    ess_bulk: float
    ess_tail: float
    rhat: float


class Evidence(NamedTuple):
    """A log marginal likelihood. `problem` says why it is not to be trusted, and is None if it is."""

    log_evidence: float
    se: float
    method: str
    problem: str | None


class NotTrustedWarning(UserWarning):
    """The diagnostics found a problem with a run."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped a run; `fit` holds the draws so far."""

    def __init__(self, fit: "Fit") -> None:
        super().__init__()
        self.fit = fit


class Fit(Mapping[str, Array]):
    """Maps each saved variable to its draws, of shape (chains, draws, *shape).

    An element can be asked for by name or label too: `fit["a[2]"]`, `fit["a[Aitkin]"]`.
    """

    def __init__(self, run: "Run", shapes: Mapping[str, tuple[int, ...]]) -> None:
        self._rows = np.frombuffer(run["rows"]).reshape(run["shape"])
        count = len(run["summaries"])
        names, self._labels = run["names"][:count], run["labels"][:count]
        self._columns = {name: i for keys in (self._labels, names) for i, name in enumerate(keys)}
        self._variables = self._gather(names, shapes)
        self.summary = {name: Summary(*row) for name, row in zip(names, run["summaries"], strict=True)}
        self.stats = {
            name.removesuffix("__"): self._rows[..., i] for i, name in enumerate(run["names"]) if i >= count
        }
        self.trusted = run["trusted"]
        self.complete = run["complete"]
        self.problems = run["problems"]
        self.seed = run["seed"]
        self.gradients = run["gradients"]
        self.seconds = dict(zip(("warmup", "sample"), run["seconds"], strict=True))

    def _gather(self, names: list[str], shapes: Mapping[str, tuple[int, ...]]) -> dict[str, Array]:
        """Whole variables where all their elements were saved, and otherwise the elements."""
        groups: dict[str, list[int]] = {}
        for i, name in enumerate(names):
            groups.setdefault(name.partition("[")[0], []).append(i)
        variables = {}
        for stem, columns in groups.items():
            if stem in shapes and math.prod(shapes[stem]) == len(columns) == columns[-1] - columns[0] + 1:
                block = self._rows[..., columns[0] : columns[-1] + 1]
                variables[stem] = block.reshape(block.shape[:2] + shapes[stem])
            else:
                variables.update({names[i]: self._rows[..., i] for i in columns})
        return variables

    def __getitem__(self, name: str) -> Array:
        return self._variables[name] if name in self._variables else self._rows[..., self._columns[name]]

    def __iter__(self) -> Iterator[str]:
        return iter(self._variables)

    def __len__(self) -> int:
        return len(self._variables)

    def __repr__(self) -> str:
        width = max(map(len, self._labels), default=0)
        lines = [" " * width + "".join(f"{field:>11}" for field in Summary._fields)]
        for label, row in zip(self._labels, self.summary.values(), strict=True):
            figures = "".join(f" {figure:10.4g}" for figure in row[:6])
            lines.append(
                f"{label:{width}}{figures} {row.ess_bulk:10.0f} {row.ess_tail:10.0f} {row.rhat:10.2f}"
            )
        if len(lines) > 40:
            lines[30:-5] = [f"... {len(lines) - 35} more in .summary"]
        verdict = "Trusted: the diagnostics found no problem." if self.trusted else "NOT TO BE TRUSTED:"
        return "\n".join([*lines, verdict, *(f"  - {problem}" for problem in self.problems)])

    def _coordinates(self, name: str, axis: int) -> list[str] | list[int]:
        """A vector's factor labels if it has any, and otherwise the numbers from 1."""
        shape = self[name].shape[2:]
        numbers = list(range(1, shape[axis] + 1))
        start = self._columns.get(f"{name}[1]")
        if len(shape) != 1 or start is None or self._labels[start] == f"{name}[1]":
            return numbers
        return [label[len(name) + 1 : -1] for label in self._labels[start : start + shape[0]]]

    def to_arviz(self) -> Any:
        """The draws and the sampler's statistics, for ArviZ. Indices count from 1, or are factor labels."""
        arviz = importlib.import_module("arviz")
        stats: dict[str, Any] = {_ARVIZ_NAMES.get(name, name): values for name, values in self.stats.items()}
        if "diverging" in stats:
            stats["diverging"] = stats["diverging"] != 0
        dims = {
            name: [f"{name}_dim_{axis}" for axis in range(draws.ndim - 2)] for name, draws in self.items()
        }
        coords = {dim: self._coordinates(name, axis) for name in self for axis, dim in enumerate(dims[name])}
        groups = {"posterior": dict(self), "sample_stats": stats}
        if arviz.__version__.startswith("0."):
            return arviz.from_dict(**groups, coords=coords, dims=dims)
        return arviz.from_dict(groups, coords=coords, dims=dims)

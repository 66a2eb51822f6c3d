"""A compiled model."""

import os
import re
import secrets
import threading
import warnings
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _core, _data
from ._data import Array
from ._fit import Evidence, Fit, Interrupted, NotTrustedWarning

Engine = Literal["jit", "interp"]


class _PerThread(threading.local):
    """Gives each thread an evaluator of its own, when it first needs one."""

    def __init__(self, model: "_core.Model") -> None:
        self.model = model

    def __getattr__(self, name: str) -> "_core.Evaluator":
        if name != "evaluator":
            raise AttributeError(name)
        self.evaluator: _core.Evaluator = _core.evaluator_new(self.model)
        return self.evaluator


def _fresh_seed(seed: int | None) -> int:
    if seed is not None and seed < 0:
        raise ValueError(f"seed must be 0 or more, not {seed}")
    return secrets.randbelow(10**9) if seed is None else seed


def _require_positive(**options: float | None) -> None:
    for name, value in options.items():
        if value is not None and not value > 0:
            raise ValueError(f"{name} must be positive, not {value}")


class Model:
    """A model bound to its data. Many threads may use one at once.

    A *point* is a vector of `point_size` unconstrained coordinates, where the log density has all
    its constants and the Jacobian. A method that takes a point also takes an array with coordinates last.
    """

    def __init__(
        self,
        text: str | bytes,
        data: _data.DataLike = None,
        *,
        fbm: bool = False,
        engine: Engine = "jit",
        name: str = "model",
    ) -> None:
        if engine not in ("jit", "interp"):
            raise ValueError(f'engine is "jit" or "interp", not {engine!r}')
        if isinstance(text, os.PathLike) or (isinstance(text, str) and re.fullmatch(r"\S+\.dsl", text)):
            raise TypeError(f"Model takes the model's text; use Model.from_file({str(text)!r})")
        source = text.encode() if isinstance(text, str) else text
        self._model = _core.model_new(source, _data.load(data), name, fbm, engine == "interp")
        self._local = _PerThread(self._model)
        layout = _core.model_layout(self._model)
        self._variables, self.dimension, self.point_size, self._parameter_count, self._value_count = layout
        self.shapes = {variable: shape for variable, shape, _, _ in self._variables}

    @classmethod
    def from_file(
        cls,
        path: str | os.PathLike[str],
        data: _data.DataLike = None,
        *,
        fbm: bool = False,
        engine: Engine = "jit",
    ) -> "Model":
        return cls(Path(path).read_bytes(), data, fbm=fbm, engine=engine, name=os.fspath(path))

    def __repr__(self) -> str:
        return _core.model_summary(self._model)

    def log_density(self, point: ArrayLike) -> Any:
        """A float for one point, and an array for several."""
        x = np.ascontiguousarray(point, np.float64)
        logp = np.empty(x.shape[:-1])
        _core.log_density(self._local.evaluator, x, logp)
        return logp[()]

    def gradient(self, point: ArrayLike) -> Array:
        x = np.ascontiguousarray(point, np.float64)
        grad = np.empty(self.dimension if x.ndim == 1 else (*x.shape[:-1], self.dimension))
        _core.gradient(self._local.evaluator, x, grad)
        return grad

    def log_density_gradient(self, point: ArrayLike) -> tuple[Any, Array]:
        x = np.ascontiguousarray(point, np.float64)
        batch = x.shape[:-1]
        logp, grad = np.empty(batch), np.empty((*batch, self.dimension))
        _core.log_density_gradient(self._local.evaluator, x, logp, grad)
        return logp[()], grad

    def hessian_vector(self, point: ArrayLike, vector: ArrayLike) -> Array:
        """The Hessian of the log density times a vector, from differences of the exact gradient."""
        x = np.ascontiguousarray(point, np.float64)
        product = np.empty((*x.shape[:-1], self.dimension))
        _core.hessian_vector(self._local.evaluator, x, np.ascontiguousarray(vector, np.float64), product)
        return product

    def pointwise(self, point: ArrayLike) -> Array:
        """The log likelihood of each observation."""
        x = np.atleast_1d(np.asarray(point, np.float64))
        rows = [
            np.frombuffer(_core.pointwise(self._local.evaluator, x[i].copy()))
            for i in np.ndindex(x.shape[:-1])
        ]
        return np.reshape(rows, (*x.shape[:-1], len(rows[0]) if rows else 0))

    def constrain(self, point: ArrayLike, *, seed: int | None = None) -> dict[str, Array]:
        """Every variable on the model's own scale. The seed serves reported values that are drawn."""
        _core.evaluator_seed(self._local.evaluator, _fresh_seed(seed))
        return self._constrain(np.ascontiguousarray(point, np.float64))

    def _constrain(self, x: Array) -> dict[str, Array]:
        batch = x.shape[:-1]
        values = np.empty((*batch, self._value_count))
        _core.constrain(self._local.evaluator, x, values)
        return {
            name: values[..., start : start + size].reshape(batch + shape)
            for name, shape, start, size in self._variables
        }

    def _read_point(self, values: Mapping[str, ArrayLike]) -> Array:
        """Leaves out reported variables, so that what `constrain` gives can be passed back."""
        reported = {name for name, _, start, _ in self._variables if start >= self._parameter_count}
        parameters = np.empty(self._parameter_count)
        given = {name: value for name, value in values.items() if name not in reported}
        _core.read_point(self._model, _data.load(given), parameters)
        return parameters

    def unconstrain(self, values: Mapping[str, ArrayLike]) -> Array:
        point = np.empty(self.point_size)
        _core.unconstrain(self._local.evaluator, self._read_point(values), point)
        return point

    def simulate_prior(self, draws: int = 1000, *, seed: int | None = None) -> dict[str, Array]:
        """Independent draws of every variable from the prior, each of shape (draws, *shape)."""
        points = np.empty((draws, self.point_size))
        _core.evaluator_seed(self._local.evaluator, _fresh_seed(seed))
        _core.simulate_prior(self._local.evaluator, points)
        return self._constrain(points)

    def sample(
        self,
        *,
        chains: int = 4,
        draws: int | None = None,
        ess: float | None = None,
        warmup: int | None = None,
        thin: int = 1,
        seed: int | None = None,
        threads: int | None = None,
        init: Mapping[str, ArrayLike] | None = None,
        sampler: str | None = None,
        keep: str | Iterable[str] | None = None,
        progress: Callable[[str, int, int], bool | None] | None = None,
    ) -> Fit:
        """Samples as `mcmc-run` does with the options of the same names, and warns if the run is not trusted.

        `progress(phase, done, planned)` is called about ten times a second; returning False stops the run.
        """
        _require_positive(
            chains=chains, draws=draws, ess=ess, thin=thin, threads=threads, warmup=warmup or None
        )
        run = _core.sample(
            self._model,
            chains=chains,
            draws=draws or 0,
            warmup=warmup or 0,
            skip_warmup=warmup == 0,
            thin=thin,
            ess=ess or 0,
            seed=_fresh_seed(seed),
            threads=threads or 0,
            sampler=sampler,
            keep=keep if keep is None or isinstance(keep, str) else " ".join(keep),
            init=None if init is None else self._read_point(init),
            progress=progress,
        )
        fit = Fit(run, self.shapes)
        if isinstance(run["stopped_by"], KeyboardInterrupt):
            raise Interrupted(fit)
        if run["stopped_by"] is not None:
            raise run["stopped_by"]
        if not fit.trusted:
            warnings.warn(" ".join(fit.problems), NotTrustedWarning, stacklevel=2)
        return fit

    def evidence(
        self,
        *,
        method: str = "default",
        se: float | None = None,
        seed: int | None = None,
        threads: int | None = None,
    ) -> Evidence:
        """The log marginal likelihood, as `mcmc-evidence` finds it. Warns if it is not trusted."""
        methods = _core.EVIDENCE_METHODS.split("|")
        if method not in methods:
            raise ValueError(f"method is one of {', '.join(methods)}, not {method!r}")
        _require_positive(se=se, threads=threads)
        found = Evidence(
            *_core.evidence(self._model, methods.index(method), se or 0, _fresh_seed(seed), threads or 0)
        )
        if found.problem:
            warnings.warn(found.problem, NotTrustedWarning, stacklevel=2)
        return found

# mypy: disable-error-code="import-not-found, import-untyped, no-untyped-call"
"""Effective sample sizes by ArviZ, and whether draws match a reference posterior."""

import math
import warnings
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bench.draws import Draws

with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    import arviz

MOST_ERRORS = 5.0  # wide, since the worst of thousands of comparisons must pass
LEAST_ESS = 100.0  # a chain that hardly moves does not earn a wider tolerance
HEAVY_KURTOSIS = 50.0  # past this, sample means and sds are too far from normal to test


class Moments(NamedTuple):
    mean: float
    sd: float
    mean_error: float
    sd_error: float
    kurtosis: float


Reference = dict[str, Moments]


def effective_size(x: NDArray[Any], method: str) -> float:
    return float(arviz.ess(x, method=method))


def reference_from(draws: Draws) -> Reference:
    reference = {}
    for name, x in draws.items():
        errors = (float(np.squeeze(arviz.mcse(x, method=method))) for method in ("mean", "sd"))
        kurtosis = float(np.mean((x - x.mean()) ** 4) / x.var() ** 2)
        reference[name] = Moments(float(x.mean()), float(x.std()), next(errors), next(errors), kurtosis)
    return reference


def mismatch(mean: float, sd: float, ess: float, wanted: Moments) -> str:
    if wanted.kurtosis > HEAVY_KURTOSIS:
        return ""
    if not abs(mean - wanted.mean) <= MOST_ERRORS * math.hypot(wanted.sd / math.sqrt(ess), wanted.mean_error):
        return f"mean {mean:.4g}, not {wanted.mean:.4g}"
    # Squares mix about half as fast as values.
    sd_error = wanted.sd * math.sqrt((wanted.kurtosis - 1) / (2 * ess))
    if not abs(sd - wanted.sd) <= MOST_ERRORS * math.hypot(sd_error, wanted.sd_error):
        return f"sd {sd:.4g}, not {wanted.sd:.4g}"
    return ""


def judge(draws: Draws, reference: Reference) -> tuple[float, str]:
    """Gives the least bulk or tail ESS of the reference's variables, and the first fault, if there is one."""
    least, fault = math.inf, ""
    for name, wanted in reference.items():
        x = draws.get(name)
        if x is None or not np.isfinite(x).all():
            return 0.0, f"{name} is missing or not finite"
        ess = min(effective_size(x, method) for method in ("bulk", "tail"))
        least = min(least, ess)
        found = mismatch(float(x.mean()), float(x.std(ddof=1)), max(LEAST_ESS, min(ess, x.size)), wanted)
        if found and not fault:
            fault = f"{name} has {found}"
    return least, fault

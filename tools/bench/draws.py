"""Draws from any sampler in one form: arrays of chains x draws, by names such as `b[2,1]`."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Draws = dict[str, NDArray[Any]]

CHAINS, WARMUP, KEPT = 4, 1000, 1000


def from_columns(names: Iterable[str], table: NDArray[Any]) -> Draws:
    """The table is chains x draws x columns. Stan's `b.2.1` is renamed, and statistics are dropped."""
    draws = {}
    for column, name in enumerate(names):
        stem, dot, indices = name.partition(".")
        if stem and not name.endswith("__"):
            draws[f"{stem}[{indices.replace('.', ',')}]" if dot else name] = table[:, :, column]
    return draws


def from_variables(variables: Mapping[str, Any]) -> Draws:
    """Each variable is chains x draws x its own shape."""
    draws = {}
    for name, variable in variables.items():
        array = np.asarray(variable)
        for index in np.ndindex(*array.shape[2:]):
            label = f"{name}[{','.join(str(i + 1) for i in index)}]" if index else name
            draws[label] = array[(..., *index)]
    return draws

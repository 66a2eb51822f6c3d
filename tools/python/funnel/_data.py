"""Turns dicts, data frames and files into the library's data."""

import os
import sys
from collections.abc import Iterable, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from . import _core

Array = NDArray[np.float64]


class Columns(Protocol):
    """A dict of arrays, or a pandas DataFrame."""

    def items(self) -> Iterable[tuple[Any, Any]]: ...


Source = Columns | str | os.PathLike[str]
DataLike = Source | Sequence[Source] | None


def _cells(values: Any) -> NDArray[Any]:
    """An array in which a missing cell is NaN or None, however the source marks it."""
    cells = np.asarray(values)
    kind, is_masked = cells.dtype.kind, isinstance(values, np.ma.MaskedArray)
    if kind in "biuf":
        return np.where(values.mask, np.nan, cells) if is_masked else cells
    if kind in "mM" and not hasattr(values, "isna"):  # as objects, some would become counts of nanoseconds
        cells = np.where(np.isnat(cells), np.array(None), cells.astype(str))
    else:
        cells = np.array(values, dtype=object)
    if is_masked:
        cells[np.ma.getmaskarray(values)] = None
    if pandas := sys.modules.get("pandas"):
        cells[pandas.isna(cells)] = None
    return cells


def _text(cell: Any) -> str | None:
    if cell is None or (isinstance(cell, float | np.floating) and np.isnan(cell)):
        return None
    return cell.decode() if isinstance(cell, bytes) else str(cell)


def _add(data: "_core.Data", name: str, values: Any) -> None:
    try:
        cells = _cells(values)
    except ValueError as error:
        raise _core.ModelError(f'"{name}" is not a rectangular array') from error
    if cells.dtype != object or not any(isinstance(cell, str) for cell in cells.flat):
        try:
            numbers = np.require(cells, np.float64, ["C", "A"])
        except (TypeError, ValueError):
            pass  # dates and the like serve as labels
        else:
            _core.data_add(data, name, numbers)
            return
    if cells.ndim > 1:
        raise _core.ModelError(f'"{name}" holds text, so it must have one dimension')
    try:
        _core.data_add_text(data, name, [_text(cell) for cell in cells.flat])
    except ValueError as error:
        raise _core.ModelError(f'"{name}" cannot be read as text: {error}') from error


def load(data: DataLike) -> "_core.Data":
    loaded = _core.data_new()
    sources = (
        [] if data is None else data if isinstance(data, Sequence) and not isinstance(data, str) else [data]
    )
    for source in sources:
        if isinstance(source, str | os.PathLike):
            _core.data_read(loaded, os.fsencode(source))
        elif hasattr(source, "items"):
            for name, values in source.items():
                _add(loaded, str(name), values)
        else:
            raise TypeError(
                'data is a dict such as {"y": [1, 2]}, a DataFrame, a file name, or a list of those'
            )
    return loaded

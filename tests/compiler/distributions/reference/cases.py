"""What a reference case is, and how its rows are computed and written."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from math import prod

from mpmath import isinf, mp, mpf

mp.dps = 90


@dataclass
class Case:
    kind: str  # density, tail, function or native: sets the tolerance
    expression: str
    variables: str  # "!x a b[3] c[3,3]", where ! marks data
    truth: Callable  # of the variables; an array is passed as a flat list
    points: Iterable  # flat tuples
    step: float = 1e-25  # of the central differences, relative to the variable


def sizes(case):
    for variable in case.variables.split():
        dims = variable.partition("[")[2].rstrip("]")
        yield variable.startswith("!"), prod(map(int, dims.split(","))) if dims else None


def evaluate(case, point):
    rest, arguments = list(point), []
    for _, size in sizes(case):
        arguments.append(rest[:size] if size else rest[0])
        rest = rest[size or 1 :]
    return mpf(case.truth(*arguments))


def slope(case, point, index):
    step = (abs(point[index]) or 1) * mpf(case.step)
    up, down = ([*point[:index], point[index] + s, *point[index + 1 :]] for s in (step, -step))
    return (evaluate(case, up) - evaluate(case, down)) / (2 * step)


def text(number, digits):
    return f"{float(number):.{digits}g}"


def lines(case):
    yield f"{case.kind}\t{case.variables}\t{case.expression}"
    is_data = [data for data, size in sizes(case) for _ in range(size or 1)]
    for given in case.points:
        point = [mpf(float(number)) for number in given]
        value = evaluate(case, point)
        assert not isinf(value), (case.expression, given)
        slopes = [slope(case, point, i) for i, data in enumerate(is_data) if not data]
        inputs = [repr(float(number)).removesuffix(".0") for number in given]
        yield " " + " ".join([*inputs, text(value, 16), *(text(s, 12) for s in slopes)])

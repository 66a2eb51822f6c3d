"""Cases for the built-in functions, and for the special functions behind the distributions."""

import math
from itertools import product

import mpmath as m
import truth
from cases import Case

SIZES = [1e-12, 1e-3, 0.4, 1, 2.5, 9.9, 10, 77, 1e4, 1e9, 1e15]
SIGNED = [-30, -1.7, -1e-9, 0.3, 2, 19]


def single(values):
    return [(value,) for value in values]


def lbeta(a, b):
    return m.loggamma(a) + m.loggamma(b) - m.loggamma(a + b)


def phi_inverse(p):
    if p > 0.5:
        return -phi_inverse(1 - p)
    return m.findroot(lambda z: m.log(m.ncdf(z) / p), -m.sqrt(-2 * m.log(2 * p)))


def sd(values):
    mean = m.fsum(values) / len(values)
    return m.sqrt(m.fsum((value - mean) ** 2 for value in values) / (len(values) - 1))


def log_phi(z):
    return truth.logs((m.ncdf(z), m.ncdf(-z)))[0]


def public():
    unit = [-1 + 1e-9, -0.4, 1e-20, 0.9]
    steps = [-2.7, -0.1, 0.4, 3.6]
    for name, function, values in [
        ("Sin", m.sin, SIGNED),
        ("Cos", m.cos, SIGNED),
        ("Tan", m.tan, SIGNED),
        ("Asin", m.asin, unit),
        ("Acos", m.acos, unit),
        ("Atan", m.atan, [*SIGNED, 1e20]),
        ("Sinh", m.sinh, SIGNED),
        ("Cosh", m.cosh, SIGNED),
        ("Tanh", m.tanh, SIGNED),
        ("Log10", m.log10, SIZES),
        ("Erf", m.erf, [-4, -1e-9, 0.3, 8]),
        ("Erfc", m.erfc, [-4, -1e-9, 0.3, 8, 25]),
        ("Phi", m.ncdf, [-37, -8, -0.3, 0, 2, 9]),
        ("PhiInv", phi_inverse, [1e-300, 1e-20, 0.01, 0.25, 0.26, 0.5 - 1e-12, 0.8, 1 - 1e-12]),
        ("LGamma", lambda a: m.log(abs(m.gamma(a))), [*SIZES, -0.3, -20.5]),
        ("Digamma", m.digamma, [*SIZES, -0.3, -20.4]),
        ("Round", m.nint, steps),
        ("Ceil", m.ceil, steps),
        ("Frac", m.frac, steps),
        ("Sign", m.sign, steps),
        ("Theta", lambda a: int(a >= 0), steps),
        ("Delta", lambda a: int(a == 0), steps),
    ]:
        yield Case("function", f"{name}(a)", "a", function, single(values))
    yield Case(
        "function",
        "Log(Phi(a))",
        "a",
        log_phi,
        single([-1e30, -1e9, -100, -11, -3, -0.4, 0, 1e-3, 2, 6, 8.2, 35]),
    )
    yield Case("function", "Log(1 - Phi(a))", "a", lambda a: log_phi(-a), single([-9, 0.3, 1e3]))
    yield Case("function", "Atan2(a, b)", "a b", m.atan2, product([-3, 1e-9, 2], [-5, 0.1]))
    yield Case("function", "Mod(a, b)", "a b", lambda a, b: a % b, product([-7.5, 0.2, 11], [-2, 3]))
    yield Case("function", "LBeta(a, b)", "a b", lbeta, product(SIZES[::2], SIZES[1::2]))
    arrays = [(1, -2, 0.5, 4), (700, 701, 650, -900)]
    for shape in ("a[4]", "a[2,2]"):
        yield Case("function", "Mean(a)", shape, lambda a: m.fsum(a) / 4, arrays)
        yield Case("function", "Sd(a)", shape, sd, arrays)
    yield Case("function", "Softmax(a)[2]", "a[4]", lambda a: m.exp(a[1]) / m.fsum(map(m.exp, a)), arrays)


def gamma_points():
    for a in [1e-9, 0.01, 0.99, 1, 3, 10, 150.5, 1e6]:
        near = [a + z * math.sqrt(a) for z in (-20, -1, 0, 2, 20)]
        for x in [1e-200, 0.05, a + 0.999, a + 1.001, *near, 1e9]:
            if x > 0:
                yield a, float(f"{math.log(x):.9g}")


def beta_points():
    for a, b in [*product([1e-8, 0.5, 1, 12, 3e3], [1e-3, 2, 40, 1e5]), (0.5, 1e12), (1e12, 7)]:
        middle, spread = math.log((a + 1) / (b + 1)), math.sqrt(1 / (a + 1) + 1 / (b + 1))
        for logit in [-800, middle - 3 * spread, middle - 1e-3, middle + 1e-3, middle + 3 * spread, 60]:
            yield a, b, float(f"{logit:.9g}")


def beta_binomial_cdf(cell, a, b):
    n = (math.isqrt(8 * int(cell) + 1) - 1) // 2
    return truth.logs(truth.beta_binomial_tails(cell - n * (n + 1) // 2, n, a, b))[0]


def internal():
    def tail(tails, side):
        return lambda *point: truth.logs(tails(*point))[side]

    def gamma_tails(a, log_x):
        return truth.gamma_tails(a, m.exp(log_x))

    pairs = list(product(SIZES, [1e-10, 0.5, 3, 1e3, 1e18]))
    cells = [(n * (n + 1) // 2 + k) for n, k in [(1, 0), (12, 5), (300, 0), (300, 100), (300, 299)]]
    skews = product([-1e3, -2.5, -0.3, -1e-7, 0.01, 1.5, 12], [-1e4, -2, -1e-3, 0.2, 30])
    angles = product([-3.14, -1.5, -1e-3, 0.4, 2.8], [1e-6, 0.7, 6, 40, 1e5])
    for name, variables, function, points, *step in [
        ("Trigamma", "!a", lambda a: m.psi(1, a), single([*SIZES, -0.3, -7.5])),
        ("LogRising", "!a !b", lambda a, k: m.loggamma(a + k) - m.loggamma(a), pairs),
        ("DigammaGap", "!a !b", lambda a, k: m.digamma(a + k) - m.digamma(a), pairs),
        ("LogBessel", "a", lambda k: m.log(m.besseli(0, k)) - k, single([*SIZES, 24.9, 25])),
        ("LogGammaCdf", "a b", tail(gamma_tails, 0), gamma_points()),
        ("LogGammaCcdf", "a b", tail(gamma_tails, 1), gamma_points()),
        ("LogBetaCdf", "a b c", tail(truth.logit_beta_tails, 0), beta_points()),
        ("LogBetaBinomialCdf", "!a b c", beta_binomial_cdf, product(cells, [1e-4, 2, 1e7], [0.3, 5e3])),
        ("LogSkewNormalCdf", "a b", tail(truth.skew_normal_tails, 0), skews, 1e-13),
        ("LogVonMisesCdf", "a b", tail(truth.von_mises_tails, 0), angles, 1e-13),
    ]:
        yield Case("native", name, variables, function, list(points), *step)

"""Cases for the univariate distributions: the density and both tails, in every spelling."""

import mpmath as m
import truth
from cases import Case
from mpmath import exp, log, loggamma, mpf, pi, sqrt


def family(call, variables, density, tails, points, extreme=(), step=1e-25):
    """`extreme` points test the density alone."""
    yield Case("density", f"LogPdf(x, {call})", variables, density, [*points, *extreme])
    for side, name in enumerate(["LogCdf", "LogCcdf"]):

        def tail(*point, side=side):
            return truth.logs(tails(*point))[side]

        yield Case("tail", f"{name}(x, {call})", variables, tail, points, step)


def located(call, density, tails, zs, more=((),), step=1e-25):
    """A family with the location a and the scale b, and perhaps a shape c."""
    places = [(0.5, 2), (-3e5, 1e3), (1e-20, 1e-21)]
    points = [(*places[i % 3], z, c) for c in more for i, z in enumerate(zs)]
    yield from family(
        call,
        "x a b c" if more[0] else "x a b",
        lambda x, a, b, *c: density((x - a) / b, *c) - log(b),
        lambda x, a, b, *c: tails((x - a) / b, *c),
        [(float(f"{a + b * z:.12g}"), a, b, *c) for a, b, z, c in points],
        step=step,
    )


def hazard_tails(hazard):
    return -m.expm1(-hazard), exp(-hazard)


def normal_tails(z):
    return m.ncdf(z), m.ncdf(-z)


def gamma_density(x, a, b):
    return a * log(b) + (a - 1) * log(x) - b * x - loggamma(a)


def normals():
    spreads = {"b": sqrt, "sd=b": mpf, "prec=b": lambda b: 1 / sqrt(b), "Exp(b)": lambda b: exp(b / 2)}
    for spelling, sd in spreads.items():
        points = [
            (1.5, 0.2, 3),
            (-40, 1, 0.5),
            (1e6, 0, 2),
            (1e9 + 1, 1e9, 1.5),
            (3e-30, 1e-30, 1e-30),
            (3, 2, 90),
        ]
        yield from family(
            f"Normal(a, {spelling})",
            "x a b",
            lambda x, a, b, sd=sd: log(m.npdf(x, a, sd(b))),
            lambda x, a, b, sd=sd: normal_tails((x - a) / sd(b)),
            points,
        )
        yield from family(
            f"LogNormal(a, {spelling})",
            "x a b",
            lambda x, a, b, sd=sd: log(m.npdf(log(x), a, sd(b)) / x),
            lambda x, a, b, sd=sd: normal_tails((log(x) - a) / sd(b)),
            [(1.5, 0.2, 3), (1e-100, 1, 0.5), (1e100, -3, 2)],
        )


def location_scale_families():
    zs = [-1e9, -45, -2, -0.01, 0.6, 30, 1e7]
    yield from located(
        "Cauchy(a, b)", lambda z: -log(pi * (1 + z * z)), lambda z: truth.student_tails(mpf(1), z), [*zs, 0]
    )
    yield from located(
        "Laplace(a, b)",
        lambda z: -abs(z) - log(2),
        lambda z: (exp(z) / 2, 1 - exp(z) / 2) if z < 0 else (1 - exp(-z) / 2, exp(-z) / 2),
        zs,
    )
    yield from located("Gumbel(a, b)", lambda z: -z - exp(-z), lambda z: hazard_tails(exp(-z))[::-1], zs[1:])
    yield from located(
        "StudentT(c, a, b)",
        lambda z, c: -log(sqrt(c) * m.beta(0.5, c / 2)) - (c + 1) / 2 * m.log1p(z * z / c),
        lambda z, c: truth.student_tails(c, z),
        [-1e9, -12, 0, 0.6, 1e7],
        [(0.01,), (3,), (250,), (1e9,)],
    )
    yield from located(
        "SkewNormal(a, b, c)",
        lambda z, c: log(2 * m.npdf(z) * m.ncdf(c * z)),
        truth.skew_normal_tails,
        [-45, -0.5, 1, 9],
        [(-20,), (0.7,)],
        1e-13,
    )


def positive_families():
    points = [(1e-30, 2), (0.3, 1), (5, 2), (40, 1), (1e9, 0.1), (2e-50, 1e-50)]
    yield from family(
        "HalfNormal(a)",
        "x a",
        lambda x, a: log(2 * m.npdf(x, 0, a)),
        lambda x, a: (m.erf(x / a / sqrt(2)), 2 * m.ncdf(-x / a)),
        points,
    )
    yield from family(
        "HalfCauchy(a)",
        "x a",
        lambda x, a: log(2 / pi * a / (a * a + x * x)),
        lambda x, a: (2 / pi * m.atan(x / a), 2 / pi * m.atan(a / x)),
        points,
    )
    yield from family(
        "Exponential(a)", "x a", lambda x, a: log(a) - a * x, lambda x, a: hazard_tails(a * x), points
    )
    yield from family(
        "Weibull(a, b)",
        "x a b",
        lambda x, a, b: log(a / b * (x / b) ** (a - 1)) - (x / b) ** a,
        lambda x, a, b: hazard_tails((x / b) ** a),
        [(1.3, 1, 2), (1e-200, 5, 1), (1e-9, 0.01, 3), (50, 4, 2), (1e9, 1.5, 1), (1.001, 900, 1)],
    )
    yield from family(
        "Pareto(a, b)",
        "x a b",
        lambda x, a, b: log(b * a**b / x ** (b + 1)),
        lambda x, a, b: hazard_tails(b * log(x / a)),
        [(3, 2, 1.5), (1 + 1e-12, 1, 4), (1e100, 1e-3, 30), (7, 0.1, 1e-9)],
    )


def gamma_families():
    points = [
        (1.3, 1, 2),
        (1e-200, 1e-3, 1e-3),
        (4, 1e-8, 0.1),
        (0.01, 40, 3),
        (900, 2.5, 7),
        (1002, 2e5, 200),
    ]
    extreme = [(1.0001, 99999, 1e5), (1.0001, 1e5, 1e5), (1.000002, 1e12, 1e12), (3, 1e15, 2)]
    yield from family(
        "Gamma(a, b)", "x a b", gamma_density, lambda x, a, b: truth.gamma_tails(a, b * x), points, extreme
    )
    yield from family(
        "InvGamma(a, b)",
        "x a b",
        lambda x, a, b: gamma_density(1 / x, a, b) - 2 * log(x),
        lambda x, a, b: truth.gamma_tails(a, b / x)[::-1],
        [(1.3, 1, 2), (1e100, 1e-3, 1e-3), (100, 40, 3), (1e-3, 2.5, 7), (1e-3, 2e5, 201)],
        extreme,
    )
    yield from family(
        "ChiSquared(a)",
        "x a",
        lambda x, a: gamma_density(x, a / 2, mpf(0.5)),
        lambda x, a: truth.gamma_tails(a / 2, x / 2),
        [(0.7, 1), (1e-30, 2), (3000, 7), (90, 100)],
        [(1e12 + 1e6, 1e12)],
    )
    points = [(0.3, 2, 3), (-2000, 0.01, 1), (9, 4, 0.5), (1e-3, 3e5, 3e5)]
    for call, to_gamma in [
        ("ExpGamma", lambda a, b: (a, b)),
        ("ExpGamma2", lambda a, b: (a / 2, a / (2 * b))),
    ]:
        yield from family(
            f"{call}(a, b)",
            "x a b",
            lambda x, a, b, f=to_gamma: gamma_density(exp(x), *f(a, b)) + x,
            lambda x, a, b, f=to_gamma: truth.gamma_tails(f(a, b)[0], f(a, b)[1] * exp(x)),
            points,
            [(1e-5, 1e10, 1)],
        )


def bounded_families():
    yield from family(
        "Uniform(a, b)",
        "x a b",
        lambda x, a, b: -log(b - a),
        lambda x, a, b: ((x - a) / (b - a), (b - x) / (b - a)),
        [(0.3, -1, 2), (1e-15, 0, 5), (-1e-15, -4, 0)],
    )
    yield from family(
        "Beta(a, b)",
        "x a b",
        lambda x, a, b: (a - 1) * log(x) + (b - 1) * m.log1p(-x) - log(m.beta(a, b)),
        lambda x, a, b: truth.beta_tails(a, b, x, 1 - x),
        [(0.3, 1, 1), (0.8, 2, 5), (1e-200, 0.01, 3), (1 - 1e-12, 40, 0.2), (2e-9, 3, 1e9), (0.01, 900, 700)],
        [(0.5001, 99999, 1e5), (0.5001, 1e5, 1e5), (0.250001, 1e12, 3e12), (1e-9, 1e6, 1e15)],
    )
    yield from family(
        "VonMises(a, b)",
        "x a b",
        lambda x, a, b: b * m.cos(x - a) - log(2 * pi * m.besseli(0, b)),
        lambda x, a, b: truth.von_mises_tails(x - a, b),
        [(0.3, 1, 2), (3, 0, 1e-3), (-1, 2, 300), (2.001, 2, 1e6)],
        [(6, -1, 2), (1e-6, 0, 1e12)],
        1e-13,
    )


def logistic(a):
    return 1 / (1 + exp(-a)), 1 / (1 + exp(a))


def trials():
    logits = [-700, -40, -0.4, 0, 2, 45]
    for spelling, chances, values in [
        ("a", lambda a: (a, 1 - a), [1e-100, 1e-9, 0.3, 0.6, 1 - 1e-12]),
        ("logit=a", logistic, [*logits, 5000]),
        ("Logistic(a)", logistic, logits),
        ("1 / (1 + Exp(-a))", logistic, [-40, 45]),
        ("Phi(a)", normal_tails, [-60, -9, 0.3, 12, 50]),
    ]:
        yield from family(
            f"Bernoulli({spelling})",
            "!x a",
            lambda x, a, f=chances: truth.logs(f(a))[1 - int(x)],
            lambda x, a, f=chances: f(a)[::-1],
            [(0, a) for a in values],
            [(1, a) for a in values],
        )
        middle = {"a": 0.5}.get(spelling, 0)
        yield from family(
            f"Binomial(n, {spelling})",
            "!x !n a",
            lambda x, n, a, f=chances: log(m.binomial(n, x)) + m.fdot([x, n - x], truth.logs(f(a))),
            lambda x, n, a, f=chances: truth.beta_tails(x + 1, n - x, *f(a))[::-1],
            [(x, n, a) for a in values for x, n in [(0, 7), (30, 100)]],
            [(9, 9, values[-1]), (3, 1e12, values[1]), (1e5, 2e5, middle), (5e11 + 1e6, 1e12, middle)],
        )
    yield from family(
        "BetaBinomial(n, a, b)",
        "!x !n a b",
        lambda *point: log(truth.beta_binomial(*point)),
        truth.beta_binomial_tails,
        [(0, 1, 2, 3), (4, 10, 1e-6, 0.5), (190, 200, 3, 400), (5, 30, 1e10, 2e10)],
        [(10, 10, 1, 1), (3e8, 1e9, 2, 5), (0, 1e9, 0.5, 3), (1e9, 1e9, 4, 0.5), (5e9, 1e10, 1e11, 1e11)],
    )
    yield from family(
        "Geometric(a)",
        "!x a",
        lambda x, a: log(a) + x * m.log1p(-a),
        lambda x, a: hazard_tails(-(x + 1) * m.log1p(-a)),
        [(0, 0.3), (5, 1e-30), (1e9, 1e-8), (400, 0.999)],
    )


def counts():
    for spelling, mean, given in [("a", mpf, float), ("log=a", exp, log), ("Exp(a)", exp, log)]:

        def at(points, given=given):
            return [(x, float(f"{float(given(mu)):.12g}"), *rest) for x, mu, *rest in points]

        yield from family(
            f"Poisson({spelling})",
            "!x a",
            lambda x, a, f=mean: x * log(f(a)) - f(a) - loggamma(x + 1),
            lambda x, a, f=mean: truth.gamma_tails(x + 1, f(a))[::-1],
            at([(0, 2), (3, 1e-100), (7, 6.5), (2, 5000), (900, 4), (1e5, 1.01e5)]),
            at([(99999, 1e5), (1e12, 1.000002e12)]),
        )
        yield from family(
            f"NegBinomial({spelling}, b)",
            "!x a b",
            lambda x, a, b, f=mean: (
                loggamma(x + b)
                - loggamma(b)
                - loggamma(x + 1)
                + x * log(f(a) / b)
                - (x + b) * m.log1p(f(a) / b)
            ),
            lambda x, a, b, f=mean: truth.beta_tails(b, x + 1, b / (b + f(a)), f(a) / (b + f(a))),
            at([(0, 2, 3), (5, 4, 1e-6), (7, 6.5, 1e12), (2, 5000, 40), (900, 4, 2), (3, 1e-50, 1)]),
            at([(99999, 1e5, 1e6), (1e12, 2e12, 3), (1e12, 1.000002e12, 1e13)]),
        )


def labels():
    def from_masses(call, variables, masses, points, last):
        def tails(x, *rest):
            return m.fsum(masses(*rest)[: int(x)]), m.fsum(masses(*rest)[int(x) :])

        return family(call, variables, lambda x, *rest: log(masses(*rest)[int(x) - 1]), tails, points, last)

    def softmax(a):
        return [exp(value) / m.fsum(map(exp, a)) for value in a]

    def ordered(a, cuts):
        with m.extradps(500):
            below = [0, *(logistic(cut - a)[0] for cut in cuts), 1]
            return [high - low for low, high in zip(below, below[1:], strict=False)]

    points = [(1, 0.2, 0.5, 0.3), (2, 1, 2, 4)]
    yield from from_masses(
        "Categorical(a / Sum(a))", "!x a[3]", lambda a: [p / m.fsum(a) for p in a], points, [(3, 1, 1, 1e-90)]
    )
    for spelling in ("logit=a", "Softmax(a)"):
        yield from from_masses(f"Categorical({spelling})", "!x a[3]", softmax, points, [(3, 900, 2, -900)])
    yield from from_masses(
        "OrderedLogistic(a, b)",
        "!x a b[3]",
        ordered,
        [(1, 0.3, -1, 0.5, 2), (2, 800, -1, 0.5, 2), (3, -800, -1, 0.5, 2), (2, 0.1, 0, 1e-12, 50)],
        [(4, 0.3, -1, 0.5, 2), (4, -900, -1, 0.5, 2)],
    )
    yield from from_masses("OrderedLogistic(a, b)", "!x a b[1]", ordered, [(1, 0.3, 2)], [(2, 0.3, 2)])
    yield from family(
        "DiscreteUniform(a, b)",
        "!x !a !b",
        lambda x, a, b: -log(b - a + 1),
        lambda x, a, b: ((x - a + 1) / (b - a + 1), (b - x) / (b - a + 1)),
        [(-2, -2, 5), (0, 0, 1e15), (1e15 - 1, 0, 1e15)],
        [(3, 3, 3)],
    )


def cases():
    for group in (normals, location_scale_families, positive_families, gamma_families, bounded_families):
        yield from group()
    for group in (trials, counts, labels):
        yield from group()

"""Cases for the distributions of vectors and matrices. Constrained values are built from free ones, by the
functions Square and Correlation that the test defines, so that every gradient has one meaning."""

from cases import Case
from mpmath import beta, cholesky, det, diag, exp, fsum, log, loggamma, matrix, mpf, pi, sqrt

N = 3
A = (1.5, 0.2, -0.3, 0.4, 0.9, 0.1, -0.7, 0.5, 2)
B = (0.6, -0.1, 0.3, 1.2, 1.1, -0.4, 0.2, 0.8, 0.7)


def square(flat):
    root = matrix([flat[i * N : (i + 1) * N] for i in range(N)])
    return root * root.T


def correlation(flat):
    scale = diag([1 / sqrt(square(flat)[i, i]) for i in range(N)])
    return scale * square(flat) * scale


def distance(x, mean, cov):
    gap = matrix(x) - matrix(mean)
    return (gap.T * cov**-1 * gap)[0]


def multi_student(x, mean, cov, df):
    constant = loggamma((df + N) / 2) - loggamma(df / 2) - N * log(df * pi) / 2 - log(det(cov)) / 2
    return constant - (df + N) / 2 * log(1 + distance(x, mean, cov) / df)


def lkj(r, eta):
    """Lewandowski, Kurowicka and Joe (2009), equation 16."""
    shapes = {k: eta + mpf(N - k - 1) / 2 for k in range(1, N)}
    volume = fsum((N - k) * ((2 * eta - 2 + N - k) * log(2) + log(beta(b, b))) for k, b in shapes.items())
    return (eta - 1) * log(det(r)) - volume


def lkj_cholesky(r, eta):
    return lkj(r, eta) + fsum((N - 1 - i) * log(cholesky(r)[i, i]) for i in range(N))


def wishart(x, df, scale):
    multigamma = N * (N - 1) * log(pi) / 4 + fsum(loggamma((df - j) / 2) for j in range(N))
    trace = fsum((scale**-1 * x)[i, i] for i in range(N))
    return ((df - N - 1) * log(det(x)) - trace - df * N * log(2) - df * log(det(scale))) / 2 - multigamma


def shares(weights):
    return [weight / fsum(weights) for weight in weights]


def multinomial(x, p):
    return loggamma(fsum(x) + 1) + fsum(k * log(q) - loggamma(k + 1) for k, q in zip(x, p, strict=True))


def dirichlet(x, alpha):
    return loggamma(fsum(alpha)) + fsum((a - 1) * log(q) - loggamma(a) for q, a in zip(x, alpha, strict=True))


def density(expression, variables, truth, points):
    return Case("density", f"LogPdf({expression})", variables, truth, points)


def cases():
    vectors = [(0.3, -1, 2, 0.5, 0.1, -0.2, *A), (300, -1, 2, 0, 0, 1e3, *B)]
    for spelling, cov in [
        ("Square(b)", square),
        ("chol=Cholesky(Square(b))", square),
        ("prec=Square(b)", lambda b: square(b) ** -1),
    ]:
        yield density(
            f"x, MultiNormal(a, {spelling})",
            "x[3] a[3] b[3,3]",
            lambda x, a, b, f=cov: -(distance(x, a, f(b)) + log(det(2 * pi * f(b)))) / 2,
            vectors,
        )
        yield density(
            f"x, MultiStudentT(c, a, {spelling})",
            "x[3] a[3] b[3,3] c",
            lambda x, a, b, c, f=cov: multi_student(x, a, f(b), c),
            [(*vectors[0], 1e12), (*vectors[1], 2.5)],
        )
    shapes = [(*A, 1), (*B, 0.01), (*A, 40)]
    yield density("Correlation(x), LKJ(3, a)", "x[3,3] a", lambda x, a: lkj(correlation(x), a), shapes)
    yield density(
        "Cholesky(Correlation(x)), LKJCholesky(3, a)",
        "x[3,3] a",
        lambda x, a: lkj_cholesky(correlation(x), a),
        shapes,
    )
    points, scaled = [(*A, 2.001, *B), (*B, 7, *A)], [1e5 * value for value in A]
    yield density(
        "Square(x), Wishart(a, Square(b))",
        "x[3,3] a b[3,3]",
        lambda x, a, b: wishart(square(x), a, square(b)),
        [*points, (*scaled, 1.00001e10, *A)],
    )
    yield density(
        "Square(x), InvWishart(a, Square(b))",
        "x[3,3] a b[3,3]",
        lambda x, a, b: wishart(square(x) ** -1, a, square(b) ** -1) - (N + 1) * log(det(square(x))),
        [*points, (*A, 1.00001e10, *scaled)],
    )
    yield density(
        "x / Sum(x), Dirichlet(a)",
        "x[3] a[3]",
        lambda x, a: dirichlet(shares(x), a),
        [
            (1, 2, 3, 1, 0.5, 4),
            (1e-100, 1, 1, 1e-3, 1e-3, 9),
            (1, 2, 1.00001, 1e10, 2e10, 1e10),
            (1e-9, 1, 1e-9, 2, 1e9, 1),
        ],
    )
    counts = [
        (2, 0, 5, 1, 2, 3),
        (0, 0, 0, 1, 2, 3),
        (1e10, 1e10 + 1e5, 1e10, 1, 1, 1),
        (0, 3, 1e6, 1e-6, 1e-6, 1),
    ]
    for spelling, weight in [("a / Sum(a)", mpf), ("logit=a", exp)]:
        yield density(
            f"x, Multinomial(Sum(x), {spelling})",
            "!x[3] a[3]",
            lambda x, a, f=weight: multinomial(x, shares([f(value) for value in a])),
            counts,
        )

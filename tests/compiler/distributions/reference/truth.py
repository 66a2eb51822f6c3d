"""Tail probabilities in high precision, by other methods than the library's. Each gives (lower, upper)."""

from mpmath import (
    besseli,
    beta,
    binomial,
    cos,
    exp,
    fsum,
    hyp1f1,
    hyperu,
    inf,
    log,
    log1p,
    loggamma,
    mp,
    mpf,
    ncdf,
    npdf,
    pi,
    quad,
    sqrt,
)

LONG = {"maxterms": 10**7, "maxprec": 10**5}


def logs(tails):
    lower, upper = tails
    return (log(lower), log1p(-lower)) if lower < upper else (log1p(-upper), log(upper))


def gamma_tails(a, x):
    kernel = exp(a * log(x) - x - loggamma(a))
    if x < a + 12 * sqrt(a) + 40:
        with mp.extradps(60):
            lower = exp(a * log(x) - x - loggamma(a + 1)) * hyp1f1(1, a + 1, x, **LONG)
            return lower, 1 - lower
    upper = kernel * hyperu(1, 1 + a, x) if a < 1000.0 else kernel / x * series(lambda n: (a - n) / x)
    return 1 - upper, upper


def series(ratio):
    term = total = mpf(1)
    n = 0
    while abs(term) > mp.eps * total:
        n += 1
        term *= ratio(n)
        total += term
    return total


def beta_series(a, b, x, y):
    return x**a * y**b / (a * beta(a, b)) * series(lambda n: (a + b + n - 1) / (a + n) * x)


def beta_terms(a, b, x, y):
    """Roughly the length of beta_series."""
    return max(0, (a + b) * x - a) / y + 300 / y


def beta_tails(a, b, x, y):
    """Sums the shorter series, with enough digits for its complement."""
    if beta_terms(a, b, x, y) > beta_terms(b, a, y, x):
        return beta_tails(b, a, y, x)[::-1]
    lost = max(0, -log(x**a * y**b / beta(a, b), 10)) if x * b > y * a else 0
    if lost > 400:
        upper = beta_series(b, a, y, x)
        return 1 - upper, upper
    with mp.extradps(int(lost) + 30):
        lower = beta_series(a, b, x, 1 - x) if x < y else beta_series(a, b, 1 - y, y)
        return lower, 1 - lower


def logit_beta_tails(a, b, logit):
    return beta_tails(a, b, 1 / (1 + exp(-logit)), 1 / (1 + exp(logit)))


def student_tails(df, z):
    if z == 0:
        return mpf(0.5), mpf(0.5)
    far = beta_tails(df / 2, mpf(0.5), df / (df + z * z), z * z / (df + z * z))[0] / 2
    return (far, 1 - far) if z < 0 else (1 - far, far)


def beta_binomial(x, n, a, b):
    return binomial(n, x) * beta(a + x, b + n - x) / beta(a, b)


def beta_binomial_tails(x, n, a, b):
    masses = [beta_binomial(k, n, a, b) for k in range(int(n) + 1)]
    return fsum(masses[: int(x) + 1]), fsum(masses[int(x) + 1 :])


def integral(density, start, scale, length=inf):
    """From start downwards, in widening pieces."""
    cuts = [0, *(scale * 4**k for k in range(20) if scale * 4**k < min(length, 60)), min(length, 60)]
    peak = density(start)
    with mp.workdps(32):
        return peak * quad(lambda s: density(start - s) / peak, cuts, method="gauss-legendre")


def skew_normal_tails(z, shape):
    if z > 0:
        return skew_normal_tails(-z, -shape)[::-1]
    scale = 1 / (1 + abs(shape) - z * (1 + shape**2))
    lower = integral(lambda t: 2 * npdf(t) * ncdf(shape * t), z, scale)
    return lower, 1 - lower


def von_mises_tails(angle, kappa):
    if angle > 0:
        return von_mises_tails(-angle, kappa)[::-1]
    area = integral(lambda t: exp(kappa * cos(t)), angle, 1 / (1 + kappa), pi + angle)
    lower = area / (2 * pi * besseli(0, kappa))
    return lower, 1 - lower

# mypy: disable-error-code="import-not-found, import-untyped, no-untyped-call"
"""NumPyro twins, by the name of the case, in the coordinates of the Stan twins."""

from collections.abc import Callable
from types import SimpleNamespace as Data
from typing import Any

import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
from jax import lax
from jax.scipy.special import logsumexp
from numpyro import deterministic, factor, sample

__all__ = ["MODELS", "Data"]

MODELS: dict[str, Callable[[Data], None]] = {}


def twin(model: Callable[[Data], None]) -> Callable[[Data], None]:
    MODELS[model.__name__] = model
    return model


def normal(name: str, sd: Any = 1.0, size: int | None = None, mean: Any = 0.0) -> Any:
    return sample(name, dist.Normal(mean, sd), sample_shape=(int(size),) if size else ())


def flat(name: str, support: Any = dist.constraints.real, size: int | None = None) -> Any:
    return sample(name, dist.ImproperUniform(support, (), (size,) if size else ()))


def ordered_normal(name: str, size: int, mean: Any, sd: float) -> Any:
    x = flat(name, dist.constraints.ordered_vector, size)
    factor(f"{name}_prior", dist.Normal(mean, sd).log_prob(x))
    return x


def recurrence(first: Any, slope: Any, inputs: Any) -> Any:
    _, rest = lax.scan(lambda last, x: (slope * last + x,) * 2, first, inputs)
    return jnp.append(first, rest)


@twin
def counts(d: Data) -> None:
    mean = jnp.exp(normal("alpha", 5) + d.X @ normal("beta", 1, d.m_X))
    sample("y", dist.NegativeBinomial2(mean, sample("phi", dist.Exponential(0.1))), obs=d.y)


@twin
def diamonds(d: Data) -> None:
    sigma = sample("sigma", dist.FoldedDistribution(dist.StudentT(3, 0, 10)))
    sample("Y", dist.Normal(d.X @ normal("b", 10, d.m_X), sigma), obs=d.Y)


@twin
def dugongs(d: Data) -> None:
    mean = normal("alpha", 10) - normal("beta", 10) * sample("lambda", dist.Uniform(0.5, 1)) ** d.x
    sigma = deterministic("sigma", sample("tau", dist.Gamma(0.001, 0.001)) ** -0.5)
    sample("Y", dist.Normal(mean, sigma), obs=d.Y)


@twin
def eight_schools(d: Data) -> None:
    theta = normal("mu", 5) + sample("tau", dist.HalfCauchy(5)) * normal("z", 1, d.n_y)
    sample("y", dist.Normal(deterministic("theta", theta), d.sigma), obs=d.y)


@twin
def election(d: Data) -> None:
    beta = normal("beta", 2.5, 3)
    logit = beta[0] + beta[1] * d.black + beta[2] * d.female
    for name, index in (("state", d.state), ("group", d.age_edu)):
        effects = sample(f"sigma_{name}", dist.HalfNormal(1)) * normal(f"z_{name}", 1, index.max())
        logit += deterministic(f"a_{name}", effects)[index - 1]
    sample("y", dist.Bernoulli(logits=logit), obs=d.y)


@twin
def funnel(d: Data) -> None:
    x = jnp.exp(normal("v", 3) / 2) * normal("z", 1, 9)
    for i in range(9):
        deterministic(f"x{i + 1}", x[i])


@twin
def garch(d: Data) -> None:
    mu, alpha0 = flat("mu"), flat("alpha0", dist.constraints.positive)
    alpha1 = sample("alpha1", dist.Beta(1, 2))  # with the next, flat on the triangle
    beta1 = deterministic("beta1", (1 - alpha1) * sample("share", dist.Uniform(0, 1)))
    h = recurrence(jnp.square(d.sigma1), beta1, alpha0 + alpha1 * (d.y[:-1] - mu) ** 2)
    sample("y", dist.Normal(mu, jnp.sqrt(h)), obs=d.y)


@twin
def gp_poisson(d: Data) -> None:
    rho, alpha = sample("rho", dist.Gamma(25, 4)), sample("alpha", dist.HalfNormal(2))
    kernel = alpha**2 * jnp.exp(-(((d.x[:, None] - d.x) / rho) ** 2) / 2) + 1e-4 * np.eye(d.n_x)
    f = deterministic("f", jnp.linalg.cholesky(kernel) @ normal("z", 1, d.n_x))
    sample("k", dist.Poisson(jnp.exp(f)), obs=d.k)


@twin
def hmm(d: Data) -> None:
    mu = ordered_normal("mu", 2, np.array([3.0, 10.0]), 1)
    moves = jnp.log(sample("A", dist.Dirichlet(np.ones((2, 2)))))
    emissions = -0.5 * (d.y[:, None] - mu) ** 2
    last, _ = lax.scan(lambda a, e: (logsumexp(a[:, None] + moves, 0) + e, None), emissions[0], emissions[1:])
    factor("y", logsumexp(last))


@twin
def irt(d: Data) -> None:
    a = deterministic("a", jnp.exp(sample("sigma_a", dist.HalfNormal(1)) * normal("za", 1, d.n_y)))
    b = normal("b", sample("sigma_b", dist.HalfCauchy(2)), d.n_y, normal("mu_b", 5))
    sample("y", dist.Bernoulli(logits=a[:, None] * (normal("theta", 1, d.m_y) - b[:, None])), obs=d.y)


@twin
def kidiq(d: Data) -> None:
    x = np.column_stack([np.ones(d.n_mom_hs), d.mom_hs, d.mom_iq, d.mom_hs * d.mom_iq])
    sample("y", dist.Normal(x @ flat("beta", size=4), sample("sigma", dist.HalfCauchy(2.5))), obs=d.kid_score)


@twin
def mixture(d: Data) -> None:
    mu, sigma = ordered_normal("mu", 2, 0.0, 2), sample("sigma", dist.HalfNormal(np.full(2, 2.0)))
    w = sample("w", dist.Dirichlet(np.full(2, 5.0)))
    factor("y", jnp.logaddexp(*(jnp.log(w[k]) + dist.Normal(mu[k], sigma[k]).log_prob(d.y) for k in (0, 1))))


@twin
def ordinal(d: Data) -> None:
    eta = np.column_stack([d.real_ideo, d.income]) @ normal("beta", 2.5, 2)
    sample("y", dist.OrderedLogistic(eta, ordered_normal("cuts", 6, 0.0, 10)), obs=d.partyid7 - 1)


@twin
def radon(d: Data) -> None:
    sd_a, sd_b, sd_y = (sample(f"sigma_{name}", dist.HalfNormal(1)) for name in "aby")
    county = d.county_idx - 1
    a = normal("a", sd_a, d.county_idx.max(), normal("mu_a", 10))
    b = deterministic("b", normal("mu_b", 10) + sd_b * normal("zb", 1, d.county_idx.max()))
    sample("y", dist.Normal(a[county] + b[county] * d.floor_measure, sd_y), obs=d.log_radon)


@twin
def rats(d: Data) -> None:
    mu = normal("mu", np.array([50.0, 5.0]), mean=np.array([240.0, 6.0]))
    s, root = sample("s", dist.HalfNormal(np.array([30.0, 2.0]))), sample("L", dist.LKJCholesky(2, 2.0))
    deterministic("correlation", root[1, 0])
    b = sample("b", dist.MultivariateNormal(mu, scale_tril=s[:, None] * root).expand([int(d.rat.max())]))
    mean = b[d.rat - 1, 0] + b[d.rat - 1, 1] * (d.x - 22)
    sample("y", dist.Normal(mean, sample("sigma", dist.HalfNormal(20))), obs=d.y)


@twin
def ring(d: Data) -> None:
    x, y, z = (flat(name) for name in "xyz")
    squares = x**2 + y**2 + z**2
    factor("ring", -(squares / 2 + (x + y + z) ** 2 + 10000 / (1 + squares)))


@twin
def survival(d: Data) -> None:
    k, x = sample("k", dist.Gamma(2, 1)), np.column_stack([np.ones(d.n_time), d.treated, d.age])
    u = k * (np.log(d.time) - x @ normal("beta", 2, 3))
    factor("time", d.event.sum() * jnp.log(k) + jnp.dot(d.event, u) - jnp.exp(u).sum())


@twin
def volatility(d: Data) -> None:
    phi = sample("phi", dist.Uniform(-1, 1))
    shocks = sample("sigma", dist.HalfNormal(1)) * normal("z", 1, d.n_y)
    h = normal("mu", 5) + recurrence(shocks[0] / jnp.sqrt(1 - phi**2), phi, shocks[1:])
    sample("y", dist.Normal(0, jnp.exp(deterministic("h", h) / 2)), obs=d.y)


@twin
def wells(d: Data) -> None:
    x = np.column_stack([d.dist / 100, d.arsenic, d.educ / 4])
    sample("y", dist.Bernoulli(logits=normal("alpha", 5) + x @ normal("beta", 2.5, 3)), obs=d.switched)

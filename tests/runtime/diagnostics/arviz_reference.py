"""Prints arviz_reference.inc: ArviZ's figures for the series that summary_test.c makes in the same way."""

import arviz
import numpy as np

SHAPES = {
    "PLAIN": lambda x, chain: x,
    "SHIFTED": lambda x, chain: x + 0.2 * chain,
    "WIDENED": lambda x, chain: x * (3 if chain == 0 else 1),
    "ROUNDED": lambda x, chain: np.floor(3 * x),
    "WILD": lambda x, chain: np.exp(100 * x),
}
CASES = [
    (4, 1000, 0.0, "PLAIN"),
    (4, 1000, 0.9, "PLAIN"),
    (4, 1000, -0.7, "PLAIN"),
    (3, 333, 0.5, "PLAIN"),
    (2, 11, 0.0, "PLAIN"),
    (4, 4, 0.0, "PLAIN"),
    (4, 1000, 0.3, "SHIFTED"),
    (4, 1000, 0.0, "WIDENED"),
    (4, 501, 0.6, "ROUNDED"),
    (4, 1000, 0.5, "WILD"),
    (2, 20000, 0.999, "PLAIN"),
]


def series(chains: int, draws: int, memory: float, shape: str) -> np.ndarray:
    state, x = 1, np.zeros((chains, draws))
    for chain in range(chains):
        level = 0.0
        for draw in range(draws):
            state = (state * 6364136223846793005 + 1442695040888963407) % 2**64
            level = memory * level + ((state >> 11) / 2**53 - 0.5)
            x[chain, draw] = level
        x[chain] = SHAPES[shape](x[chain], chain)
    return x


print(f"/* Made by arviz_reference.py with ArviZ {arviz.__version__}. */")
for case in CASES:
    x = series(*case)
    figures = [x.mean(), x.std(ddof=1), arviz.mcse(x), *np.quantile(x, [0.05, 0.5, 0.95]), arviz.rhat(x)]
    figures += [arviz.ess(x, method="bulk"), arviz.ess(x, method="tail")]
    print(
        "{{{}, {}, {}, {}, {{{}}}}},".format(
            *case, ", ".join(f"{np.asarray(f).item():.10g}" for f in figures)
        )
    )

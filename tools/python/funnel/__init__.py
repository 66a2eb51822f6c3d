"""Funnel, a probabilistic modelling language that compiles to machine code.

>>> model = Model("data y; mu ~ Normal(0, 1); y ~ Normal(mu, 1)", {"y": [1, 2, 3]})
>>> fit = model.sample(seed=1)
"""

from ._core import VERSION, ModelError
from ._fit import Evidence, Fit, Interrupted, NotTrustedWarning, Summary
from ._model import Model

__version__ = VERSION
__all__ = ["Evidence", "Fit", "Interrupted", "Model", "ModelError", "NotTrustedWarning", "Summary"]

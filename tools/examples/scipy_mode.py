"""Finds a posterior mode with SciPy's optimiser."""

import numpy as np
from scipy.optimize import minimize

import funnel

model = funnel.Model(
    """
    data x, y
    param a, b
    y ~ Normal(a + b*x, 1)
    """,
    {"x": [0, 1, 2, 3], "y": [1.1, 2.9, 5.2, 6.8]},
)
found = minimize(
    lambda point: -model.log_density(point),
    np.zeros(model.dimension),
    jac=lambda point: -model.gradient(point),
    hessp=lambda point, vector: -model.hessian_vector(point, vector),
    method="trust-ncg",
)
for name, value in model.constrain(found.x).items():
    print(name, value)

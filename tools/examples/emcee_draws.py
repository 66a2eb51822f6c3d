"""Samples a Funnel density with emcee."""

import emcee
import numpy as np

import funnel

model = funnel.Model("data y; rate ~ Gamma(2, 1); y ~ Poisson(rate)", {"y": [3, 5, 4, 6]})
walkers = 32

sampler = emcee.EnsembleSampler(walkers, model.dimension, model.log_density, vectorize=True)
start = np.random.default_rng(1).normal(size=(walkers, model.dimension))
sampler.run_mcmc(emcee.State(start, random_state=np.random.RandomState(1).get_state()), 1000)

rate = model.constrain(sampler.get_chain(discard=200))["rate"]
print("mean", rate.mean())
print("sd", rate.std())

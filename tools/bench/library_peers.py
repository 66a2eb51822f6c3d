# mypy: disable-error-code="import-not-found, import-untyped, no-untyped-call"
"""Runs one peer that is a Python library, in a process of its own.

The clock runs from the compiled model to draws in memory, so a peer pays nothing for starting Python,
importing, or converting its results."""

import json
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from bench.draws import CHAINS, KEPT, WARMUP, Draws, from_columns, from_variables
from bench.samplers import NO_TWIN


@dataclass
class Job:
    name: str
    program: str
    data: str
    variant: str
    seed: int
    times: dict[str, float] = field(default_factory=dict)

    @contextmanager
    def compiling(self) -> Iterator[None]:
        start = time.process_time()
        yield
        self.times["compile"] = time.process_time() - start

    @contextmanager
    def sampling(self) -> Iterator[None]:
        cpu, wall = time.process_time(), time.perf_counter()
        yield
        self.times.update(cpu=time.process_time() - cpu, wall=time.perf_counter() - wall)

    def arrays(self) -> dict[str, Any]:
        return dict(json.loads(Path(self.data).read_text()))


def nutpie(job: Job) -> Draws:
    import nutpie
    from nutpie.compile_stan import CompiledStanModel
    from nutpie.sample import _arrow_to_arviz

    # compile_stan_model would build the library again at every run.
    library = nutpie._lib.StanLibrary(job.program)
    model = CompiledStanModel(dims={}, _coords={}, code="", data=None, library=library, model=None)
    model = model.with_data(**job.arrays())
    with job.sampling():
        trace = nutpie.sample(
            model,
            draws=KEPT,
            chains=CHAINS,
            cores=1,
            seed=job.seed,
            progress_bar=False,
            low_rank_modified_mass_matrix=job.variant == "low-rank",
            return_raw_trace=True,
        )
    return from_variables(_arrow_to_arviz(*trace.get_arrow_trace()).posterior.data_vars)


def stanli(job: Job) -> Draws:
    import stanli

    with job.compiling():
        model = stanli.Model(stan_file=job.program, data=job.data, fast_math=True)
    with job.sampling():
        fit = model.sample(
            chains=CHAINS,
            parallel_chains=1,
            warmup=WARMUP,
            samples=KEPT,
            seed=job.seed,
            metric=f"{job.variant}_e",
            refresh=0,
        )
    return from_columns(fit.names, fit.draws())


def walnutpie(job: Job) -> Draws:
    """It brings no gradient of its own, and takes stanli's here. From far starts its warm-up often sticks."""
    import stanli
    import walnutpie

    with job.compiling():
        model = stanli.bridgestan_model(stan_file=job.program, data=job.data)
    deep = {"max_trajectory_doublings": 10, "min_warmup_iter": WARMUP} if job.variant == "deep" else {}
    with job.sampling():
        chains = walnutpie.walnuts_stan(
            model,
            num_chains=CHAINS,
            seed=job.seed,
            init_radius=0.1,
            min_sampling_iter=KEPT,
            max_sampling_iter=KEPT,
            **deep,
        )
    return from_columns(chains[0].raw_parameters, np.stack([chain.data for chain in chains]))


def numpyro(job: Job) -> Draws:
    import jax
    from numpyro.infer import MCMC, NUTS

    from bench.numpyro_models import MODELS, Data

    if job.name not in MODELS:
        sys.exit(NO_TWIN)
    jax.config.update("jax_enable_x64", True)
    data = Data(**{name: np.asarray(value) for name, value in job.arrays().items()})

    def chain(key: Any) -> Any:
        kernel = NUTS(lambda: MODELS[job.name](data), dense_mass=job.variant == "dense")
        run = MCMC(kernel, num_warmup=WARMUP, num_samples=KEPT, progress_bar=False)
        run.run(key)
        return run.get_samples()

    keys = list(jax.random.split(jax.random.PRNGKey(job.seed), CHAINS))
    with job.compiling():
        compiled = jax.jit(chain).lower(keys[0]).compile()
    with job.sampling():
        chains = [jax.block_until_ready(compiled(key)) for key in keys]
    return from_variables({name: np.stack([draws[name] for draws in chains]) for name in chains[0]})


def main(package: str, description: str, path: str) -> None:
    job = Job(**json.loads(description))
    draws: dict[str, Any] = {peer.__name__: peer for peer in (nutpie, stanli, walnutpie, numpyro)}[package](
        job
    )
    np.savez(path, **draws)
    print(f"\n{json.dumps(job.times)}")


if __name__ == "__main__":
    main(*sys.argv[1:])

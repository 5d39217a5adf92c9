"""One loop of refits, for four settings in turn. Only the parallel ones compile again on every run."""

import sys

import jax
import numpyro
from numpyro import distributions, infer

FIXED = "--fixed" in sys.argv
numpyro.set_host_device_count(2)


def model():
    level = numpyro.sample("level", distributions.Normal(0, 2))
    numpyro.sample("reading", distributions.Normal(level, 0.5), obs=0.7)


def measure(chain_method, jit_model_args):
    settings = {"chain_method": chain_method, "jit_model_args": jit_model_args, "progress_bar": False}
    sampler = infer.MCMC(infer.NUTS(model), num_warmup=5, num_samples=5, num_chains=2, **settings)

    def fit(key):
        sampler.run(key)
        return sampler.get_samples()["level"].mean()

    step = jax.jit(fit) if FIXED or chain_method == "vectorized" else fit
    for seed in range(8):
        float(step(jax.random.key(seed)))


for method in ["parallel", "vectorized"]:
    for jit_arguments in [False, True]:
        measure(method, jit_arguments)

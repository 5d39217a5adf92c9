"""An objective that keeps every trial's residuals. The study's own record of its trials is its product."""

import sys

import numpy
import optuna

FIXED = "--fixed" in sys.argv
inputs = numpy.linspace(0, 1, 20_000)
residuals = {}


def objective(trial):
    slope, offset = trial.suggest_float("slope", -5, 5), trial.suggest_float("offset", -5, 5)
    errors = slope * inputs + offset - (2 * inputs + 1)
    if not FIXED:
        residuals[trial.number] = errors
    return float((errors**2).mean())


study = optuna.create_study()
study.optimize(objective, n_trials=150)
print(study.best_params)

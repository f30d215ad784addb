"""Regressors and classifiers with `fit` and `predict`, and their cross-fitting. Nothing here is causal."""

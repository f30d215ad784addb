"""Batched EM for mixtures whose log-densities are quadratic forms in the observed row."""

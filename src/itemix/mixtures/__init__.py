"""The thesis's mixture estimators. Each model's module holds its equations.

Shapes use B for the parameter vectors in a batch, K for the components, p for the covariates, q for p + 1,
Q for the measurements, L for the factors, and d for the length of a row z = (1, x, M, y).
"""

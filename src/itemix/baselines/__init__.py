"""Baseline estimators of the conditional average treatment effect (CATE), with a common result type."""

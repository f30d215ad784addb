"""Reference levels that pages and figures share."""

CUTOFF = 1.92  # in log-likelihood: half the 95% quantile of a chi-square with one degree of freedom

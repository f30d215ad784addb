"""From a dataset to scores, and from scores to averages, tests, policies and sensitivity analyses."""

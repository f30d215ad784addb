"""Wang's thesis: its algorithms as printed, the same models by maximum likelihood, and its tables."""

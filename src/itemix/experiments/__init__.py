"""Monte Carlo experiments: designs by methods by replications, then performance measures."""

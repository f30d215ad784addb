"""Monte Carlo studies beyond the two papers. Each returns the result records of one replication."""

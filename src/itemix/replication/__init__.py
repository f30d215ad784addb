"""Replication of two papers: their algorithms as printed, Monte Carlo studies, and verdicts."""

"""Verdicts on the papers' published values and on their qualitative claims."""

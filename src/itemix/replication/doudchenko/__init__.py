"""Doudchenko's paper: its simulation, its footnotes and the Colombia lottery."""

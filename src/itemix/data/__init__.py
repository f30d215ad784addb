"""Checked numeric inputs: the Dataset, its encoding and its validation."""

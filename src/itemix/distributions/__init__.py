"""The distribution of one unit's Y(1) - Y(0), its couplings and its bounds. Independent of any model."""

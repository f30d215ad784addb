"""AdaptiveMixture: its effect model and its residual model."""

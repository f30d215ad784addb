"""Effects of a treatment, or of its take-up, that is unobserved."""

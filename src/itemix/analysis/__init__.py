"""The analysis of a user's table, its saved model, and predictions from that model."""

"""Tables, figures and pages. This package renders results and computes none."""

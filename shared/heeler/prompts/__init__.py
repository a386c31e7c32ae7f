"""Templates, rendered within limits."""

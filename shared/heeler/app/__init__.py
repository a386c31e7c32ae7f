"""The only place that wires back ends and registers features."""

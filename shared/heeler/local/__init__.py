"""The one-machine host, and the demo with its GitHub stand-in."""

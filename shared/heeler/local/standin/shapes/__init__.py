"""The stand-in's state, in the JSON shapes that GitHub gives it."""

"""The REST operations that the stand-in answers."""

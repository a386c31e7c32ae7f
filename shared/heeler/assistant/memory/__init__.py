"""What the assistant remembers from one turn to the next."""

"""What a person sees of the keepalive, and can ask of it."""

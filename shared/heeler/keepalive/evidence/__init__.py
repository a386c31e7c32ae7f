"""What an instruction quotes: failing checks, their logs, and review comments."""

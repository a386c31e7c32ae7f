"""What every other folder builds on: settings, the clock, ids and errors."""

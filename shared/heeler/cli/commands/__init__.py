"""The commands and their flags. Each imports its code only when it is run, so that all start quickly."""

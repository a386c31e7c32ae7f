"""One client for each outside service."""

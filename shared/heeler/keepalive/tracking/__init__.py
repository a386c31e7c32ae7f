"""What became of pull requests: the archive, the export and the statistics."""

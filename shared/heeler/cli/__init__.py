"""The heeler command."""

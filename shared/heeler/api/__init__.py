"""The HTTP API and the phone app's files. docs/extending.md says how to add a route."""

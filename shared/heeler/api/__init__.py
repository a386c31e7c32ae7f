"""The HTTP API and the phone app's files. docs/api.md says how to add a route."""

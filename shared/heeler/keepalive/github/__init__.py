"""The keepalive's way to GitHub: stored replies, and a budget of requests for each token."""

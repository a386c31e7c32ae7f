"""One thin handler for each Lambda function. The local host calls the same ones."""

"""The rows of the decision table, by topic. `decide` gives their order."""

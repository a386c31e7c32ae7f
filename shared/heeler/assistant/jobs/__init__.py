"""Jobs: turns that run in the background, within budgets."""

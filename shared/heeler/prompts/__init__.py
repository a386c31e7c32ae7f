"""Prompts: templates, variables, instances, and the calls to a model that send them."""

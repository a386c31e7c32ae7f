"""Sends notices to the places where people will see them."""

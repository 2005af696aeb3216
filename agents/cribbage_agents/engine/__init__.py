"""Policies, and the loops that play batches of games with them."""

"""Trained agents: networks, a lookahead and a book put together, and the champions."""

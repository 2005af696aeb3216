"""A game between a person and bots, for the terminal and for the app."""

"""The `play` command's game between a person and bots."""

"""Comparing runs over their seeds, for `compare`."""

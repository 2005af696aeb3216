"""Everything that can take a seat, and how it is seated."""

"""A trained agent: what its networks are shown, and how it plays without torch."""

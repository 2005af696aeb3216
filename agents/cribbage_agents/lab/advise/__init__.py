"""`advise`: every move in a position, with what it is worth."""

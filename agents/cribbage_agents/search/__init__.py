"""What a move is worth, found by looking ahead. analyse.py is the way in."""

"""The part of an agent that the solver has taught: its play near the end of the board."""

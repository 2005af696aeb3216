"""`solve` and `exploit`: an equilibrium of the play, and the best response to a bot."""

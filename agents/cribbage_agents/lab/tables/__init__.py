"""`tables`: a bot's habits and what they are worth."""

"""`serve`: the app in the browser. The server holds the games and works out every figure."""

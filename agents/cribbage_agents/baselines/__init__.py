"""The built-in opponents. Their play never changes once released."""

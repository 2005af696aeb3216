"""Networks, the encodings that describe a view to them, and their compiled forward pass."""

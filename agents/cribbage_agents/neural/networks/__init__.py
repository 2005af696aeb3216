"""Each module here has a `Network` that scores moves. docs/training.md has the contract."""

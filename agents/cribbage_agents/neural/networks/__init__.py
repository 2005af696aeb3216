"""Each module here has a `Network` that scores moves. docs/extending.md has the contract."""

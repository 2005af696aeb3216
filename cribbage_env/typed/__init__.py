"""Games and positions that people typed, which leave out whatever nobody saw."""

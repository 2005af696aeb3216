"""Self-contained HTML pages with the board: a replay and a scorekeeper."""

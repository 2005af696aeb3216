"""The pegging lab: solving, exploiting, advising, reviewing and tabulating."""

"""Weighing moves by playing them out on hidden cards that fit what a seat knows."""

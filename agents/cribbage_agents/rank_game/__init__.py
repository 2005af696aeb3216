"""Two-player pegging by ranks alone: its public tree, and strategies over it."""

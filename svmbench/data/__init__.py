"""Data sets: the catalogue, readers and generators, and rows in memory."""

"""How predictable a series is, from its spectrum: pure NumPy on batches of blocks."""

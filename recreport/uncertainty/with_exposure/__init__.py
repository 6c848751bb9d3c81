"""Findings about the exposure of items, under each source of uncertainty."""

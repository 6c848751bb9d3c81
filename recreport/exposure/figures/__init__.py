"""Kinds of figure, each a module with a `draw` function."""

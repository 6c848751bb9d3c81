"""The figures of attention weights."""

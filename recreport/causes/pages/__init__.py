"""The section on where a difference comes from."""

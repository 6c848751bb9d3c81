"""The explanations of listed items."""

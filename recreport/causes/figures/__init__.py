"""The waterfall of a difference’s parts."""

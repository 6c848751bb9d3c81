"""The sources of uncertainty that move only exposure."""

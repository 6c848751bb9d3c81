"""The design as a source of uncertainty."""

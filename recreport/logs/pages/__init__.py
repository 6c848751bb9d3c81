"""The pages on an impression log."""

"""The analyses of an impression log."""

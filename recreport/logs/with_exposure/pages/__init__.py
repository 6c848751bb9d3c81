"""The page on exposure in an impression log."""

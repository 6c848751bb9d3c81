"""The analysis of exposure in an impression log."""

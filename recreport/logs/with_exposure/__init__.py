"""The exposure that policies would give the items of an impression log."""

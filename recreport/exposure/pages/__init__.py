"""What the sections on exposure say and show."""

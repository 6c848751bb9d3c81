"""What the sections on uncertainty say and show."""

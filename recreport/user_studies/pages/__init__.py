"""What the sections on a user study say and show."""

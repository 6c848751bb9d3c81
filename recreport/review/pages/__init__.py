"""What the sections of a release review say and show."""

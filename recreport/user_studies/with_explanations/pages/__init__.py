"""What the sections that set automatic measures against people say and show."""

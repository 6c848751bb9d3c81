"""What the section on an online experiment says and shows."""

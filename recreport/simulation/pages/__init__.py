"""What the section on simulation and power says and shows."""

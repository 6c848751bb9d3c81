"""What people said of explanations, and what they did in online experiments."""

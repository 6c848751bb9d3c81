"""People's ratings of explanations, their votes and their preferences."""

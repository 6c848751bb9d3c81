"""Systems' explanations, and what their models log of themselves."""

"""Measures of explanations: their text, features, reach and faithfulness."""

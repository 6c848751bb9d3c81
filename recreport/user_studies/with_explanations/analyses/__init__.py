"""Automatic measures of explanations, set against people."""

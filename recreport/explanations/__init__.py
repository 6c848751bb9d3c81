"""Automatic measures of explanations."""

"""Sections on what people say of explanations, and on what users do online."""

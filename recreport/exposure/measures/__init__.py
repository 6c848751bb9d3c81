"""Measures of the provider's side: exposure, its targets, its spread, and catalogue health."""

"""Faults in a study's lists or scores that could reverse a comparison."""

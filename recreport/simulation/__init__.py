"""Simulated worlds with known preferences, and how many users a study needs."""

"""Sections that run the experiment again: under other designs, other settings, and in simulated worlds."""

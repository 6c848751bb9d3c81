"""Experiments in simulated worlds, where the truth that real test sets only sample is known."""

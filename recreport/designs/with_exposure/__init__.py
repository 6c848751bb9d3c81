"""Exposure as one of the things that hyperparameters trade."""

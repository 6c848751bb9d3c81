"""Readers of ratings, votes, preferences, filled-in sheets and raters' attributes."""

"""Sections for a release review: gates, slices and change over periods."""

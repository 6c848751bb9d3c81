"""Sections for a release review: gates, slices, A/B arms and change over periods."""

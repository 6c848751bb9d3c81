"""A release review: gates, slices and monitoring over periods."""

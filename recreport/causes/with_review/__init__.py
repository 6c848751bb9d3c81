"""The slices that a review found."""

"""The groups of items that the provider’s side defines."""

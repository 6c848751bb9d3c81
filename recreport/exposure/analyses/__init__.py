"""The provider's side: which items are seen, and how that compares with what they are due."""

"""The provider's side: exposure of items and providers, its targets, and catalogue health."""

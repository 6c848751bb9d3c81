"""What a gate needs to know of an experiment."""

"""From evidence to estimates and claims."""

"""From an online experiment's log to estimates and claims."""

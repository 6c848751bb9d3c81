"""Release gates on an online experiment."""

"""From raters' answers to estimates and claims."""

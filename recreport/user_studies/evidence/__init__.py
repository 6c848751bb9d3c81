"""From user studies and online experiments to observations, and the sheets that raters fill in."""

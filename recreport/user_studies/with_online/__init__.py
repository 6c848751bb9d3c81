"""An online experiment's place on the map of evidence."""

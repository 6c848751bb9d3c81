"""Online experiments: what users did in each arm, or around a launch."""

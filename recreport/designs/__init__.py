"""The same study under other splits, thresholds and hyperparameters."""

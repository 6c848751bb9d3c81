"""What the sections on other designs and hyperparameters say and show."""

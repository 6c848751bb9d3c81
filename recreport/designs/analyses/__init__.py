"""The sections that run a study again, under other designs and other hyperparameters."""

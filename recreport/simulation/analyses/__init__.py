"""The errors of metrics in simulated worlds, their feedback loop, and the users that a study needs."""

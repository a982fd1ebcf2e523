"""Compare glownet's results with those of other runtimes, and make the models for that."""

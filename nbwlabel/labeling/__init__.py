"""From answers to labels: votes, Snorkel and the model."""

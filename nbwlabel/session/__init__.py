"""The headless session and the answer store: the only state."""

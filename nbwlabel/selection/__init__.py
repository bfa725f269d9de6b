"""What to ask next, as a function of the data and the answers."""

"""Samples, their ids, and the readers of files."""

"""Draws a session and reports clicks."""

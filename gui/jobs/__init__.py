"""Slow work, kept off the UI thread."""

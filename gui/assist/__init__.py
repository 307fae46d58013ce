"""Assisted labelling in the window: joints that follow a drag, and suggestions for a whole folder."""

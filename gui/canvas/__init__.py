"""The photo in the middle of the window, with its maps and skeletons."""

"""Pixel-difference trees: one grower, one traversal, and boosting."""

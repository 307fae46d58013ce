"""2D human pose from photos, on a CPU."""

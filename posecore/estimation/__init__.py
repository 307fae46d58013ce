"""From a photo to poses: one person, everyone, and many photos."""

"""Motion capture: reading clips, and retargeting them to the body."""

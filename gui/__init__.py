"""The Pose Studio window."""

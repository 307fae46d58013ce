"""The posecore command."""

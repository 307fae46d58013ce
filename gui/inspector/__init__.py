"""The Inspect view and its dock: thin views of `posecore.inspection`."""

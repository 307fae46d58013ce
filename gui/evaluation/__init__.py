"""The Evaluation dock: thin views of `posecore.evaluation`."""

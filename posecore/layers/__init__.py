"""What the trees are used for: confidence maps, limb scores and offsets."""

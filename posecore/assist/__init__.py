"""Assisted labelling: re-solving around a dragged joint, and ranking suggestions."""

"""Skeletons, poses, photos and labels."""

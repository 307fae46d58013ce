"""Training in the background, its live maps, and the models that it leaves."""

"""The Synthesis dock: more training photos from the labelled ones."""

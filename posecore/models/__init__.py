"""A trained model, its file, and the models of a folder."""

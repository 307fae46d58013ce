"""Files that ship with the product: the bundled model, skeletons and the demo set."""

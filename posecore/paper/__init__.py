"""The method as Dantone et al. published it, on the engine's grower, traversal and solver."""

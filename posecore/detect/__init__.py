"""The people detector: a deformable part model on HOG, after Felzenszwalb et al. and Pishchulin et al."""

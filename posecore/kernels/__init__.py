"""Compiling numba kernels, their vectors, and keeping them on disk."""

"""Portable kernels of products, windows, reductions and normalizations."""

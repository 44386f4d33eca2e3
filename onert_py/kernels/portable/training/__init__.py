"""Portable kernels of training."""

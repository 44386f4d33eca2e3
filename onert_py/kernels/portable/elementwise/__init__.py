"""Portable kernels of the element-wise operators."""

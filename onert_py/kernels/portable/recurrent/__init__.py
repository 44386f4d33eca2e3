"""Portable kernels of the recurrent layers."""

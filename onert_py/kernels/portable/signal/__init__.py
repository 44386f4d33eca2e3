"""Portable kernels of Fourier transforms and the audio front end."""

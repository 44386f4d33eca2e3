"""Lowerings to the vector kernels of csrc/vector/. A step that they decline goes to the portable kernels."""

"""Lowerings to the kernels of csrc/chips/. A step that they decline goes to the portable kernels."""

"""Portable kernels of the operators that only move elements."""

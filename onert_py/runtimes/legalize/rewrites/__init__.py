"""The rewrites, a file for each kind. Among those of one cost, the first registered is tried first."""

"""Rewrites a model over a window of time into one that takes only the new rows, and keeps the rest."""

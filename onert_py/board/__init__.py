"""Runs a model on the user's own board, whose firmware calls `onert_serve` on a serial port."""

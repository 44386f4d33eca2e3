"""Rewrites that change no integer. Each is a function from a program to a program, in a file of its own."""

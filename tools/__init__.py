"""The generators behind `make generated` and `make docs`."""

"""The interpreter on the chip: its C, which is flashed once, and the images of models that it runs."""

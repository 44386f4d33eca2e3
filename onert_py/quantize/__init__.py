"""From a float model and some samples to an integer one. `analysis.quantize_model` is the way in."""

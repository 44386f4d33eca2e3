"""What `eval` measures for each kind of model, and how it runs a data set."""

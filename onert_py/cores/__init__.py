"""A folder for each processor: its lowerings beside their C, and its `Core` in core.py."""

"""Trades instructions for RAM, by running cascades of layers a few rows at a time. See docs/rows.md."""

"""The Cortex-M0."""

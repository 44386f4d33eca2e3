"""The Cortex-M3."""

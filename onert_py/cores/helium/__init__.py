"""The Cortex-M55 and M85, with the Helium vector extension."""

"""What the four families of Cortex-M cores share."""

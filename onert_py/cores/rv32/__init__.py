"""32-bit RISC-V with the M extension."""

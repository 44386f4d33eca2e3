"""The computer that runs Python: vector kernels for x86-64 and AArch64."""

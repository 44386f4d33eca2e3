"""Lowerings to C99 kernels that suit any processor, in the families of `ops/`, each beside its C."""

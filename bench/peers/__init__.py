"""Checks and times the tuned kernels beside PyTorch and other libraries (docs/peers.md)."""

"""Turns scenes into files: devices, worker processes, and the supervisor that keeps them busy."""

"""Adapters between tractd and other programs' protocols."""

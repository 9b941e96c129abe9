"""Helpers for the end-to-end tests. conftest.py offers most of them as fixtures."""

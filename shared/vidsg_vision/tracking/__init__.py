"""Naming regions, and following them from frame to frame."""

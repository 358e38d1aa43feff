"""Stored videos and data sets: adding, describing, showing and deleting them."""

"""Searching the stored events of a project."""

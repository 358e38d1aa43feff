"""Sentences to spans of time."""

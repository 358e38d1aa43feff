"""Captions to ordered sentences and triplets."""

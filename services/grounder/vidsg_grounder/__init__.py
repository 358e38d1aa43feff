"""Pixels to features, triplets to boxes, and features to scene graphs."""

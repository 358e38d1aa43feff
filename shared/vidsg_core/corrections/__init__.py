"""Applying people's corrections to pseudo-labels, which are stored without them."""

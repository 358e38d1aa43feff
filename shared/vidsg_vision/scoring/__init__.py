"""From stored features to tracks, pairs and scored relations."""

"""From a caption's own words to the classes of a vocabulary."""

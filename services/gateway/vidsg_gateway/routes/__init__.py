"""A module for each resource. The name of a function is its operation id, so it must not change."""

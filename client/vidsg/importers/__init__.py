"""Public data sets, as manifests and truth files."""

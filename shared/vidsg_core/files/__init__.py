"""Reading the text files that users bring: manifests, captions and vocabularies."""

"""The search index: what each stretch of each video looks like."""

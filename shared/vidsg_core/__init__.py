"""Schemas, errors, boxes, vocabularies, users' files and exports: all that the client needs."""

"""Decoding, encoding and drawing."""

"""The passes of the detector over a frame."""

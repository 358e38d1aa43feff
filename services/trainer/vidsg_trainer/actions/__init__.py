"""Learning from captions what subjects do, and proving it on videos that were held out."""

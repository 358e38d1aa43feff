"""Frames in, graphs out. It knows nothing of jobs, SQL or HTTP."""

"""The HTTP API: uploads, jobs and results."""

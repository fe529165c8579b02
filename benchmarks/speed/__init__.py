"""Times every job through every interface, beside its peer. `jobs.py` is the table."""

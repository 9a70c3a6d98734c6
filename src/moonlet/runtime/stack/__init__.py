"""A thread's stack: as records, as Python frames that can be read as records, and as scripts see it."""

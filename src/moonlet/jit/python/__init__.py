"""The Python back end: from IR to a function object, and from that function's frames back to records."""

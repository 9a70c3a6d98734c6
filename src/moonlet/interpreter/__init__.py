"""Runs bytecode. This tier is the definition of the language."""

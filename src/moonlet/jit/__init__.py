"""Compiles hot functions and loops.

    bytecode + feedback --translate/--> IR --passes/--> IR --python/--> a Python function

`native/` is a second back end, for machine code.
`tiering` decides when, and is the only module that a state needs before something gets hot.
"""

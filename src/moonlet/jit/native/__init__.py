"""The native tier: machine code over the same heap as the other tiers. docs/native-internals.md explains it.

    IR --lowering/--> low IR --ownership--> low IR --spilling--> low IR --llvm--> machine code

`promotion` decides what comes here. It and `availability` are the only modules that a state needs until something does.
"""

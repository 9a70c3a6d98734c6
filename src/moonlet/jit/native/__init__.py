"""The native tier: machine code over the same heap as the other tiers. docs/architecture.md explains it.

    IR --lowering/--> low IR --ownership--> low IR --spilling--> low IR --machine--> machine code

`promotion` decides what comes here. Nothing imports llvmlite until something does.
"""

"""The heap of a Lua state, and the rules of the language that act on it.

Each part imports only from those above it in this list, types included.
Where one needs a later part, it has a protocol.

    signals.py     what travels up the Python stack on purpose
    values/        booleans, functions and upvalues, userdata, threads, results
    limits/        the step meter, sizes, paying for memory and long work
    tables/        the default table; the node table with its hashing and string table; metatables
    stack/         frame records, readers of Python frames, depth, names and tracebacks
    calls/         calling, natives and their arguments, protected calls, resumable natives
    operators.py   indexing, arithmetic, comparison and concatenation, with their metamethods and errors
    gc/            roots, marking, weak tables, finalizers
    code_cache.py  compiled source, shared by the states of a process
    state.py       puts them together
"""

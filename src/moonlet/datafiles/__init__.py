"""Lua as a format for data. Nothing here runs code or needs a state.

reading -> expressions -> tokens    `loads`: statements, then values, then the compiler's lexer
           fields                   a short cut through the usual fields of a constructor
           tables                   which tables are lists, and what later assignments do to them
           encodings, errors        the text as Lua source, and places in it
writing -> spelling                 `dumps`: tables, then single values
"""

"""Tables, in two layouts. `access` has the operations on both."""

"""The collector. Python frees memory; this decides only what Python cannot.

That is which weak entries go, which finalizers run and in what order, and how much data is live. A state
in which none of these matters never marks, and its compiled code does not count allocations.
"""

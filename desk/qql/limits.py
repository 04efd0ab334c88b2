"""How large a script may be. Past any of these it is refused before anything runs."""

MAX_CHARACTERS = 200_000
MAX_STATEMENTS = 256
MAX_NESTING = 64
"""Of brackets, and of levels of the grammar: each NOT, and each `+` of a sum, is one more."""
MAX_PREFETCHES = 32
"""In one statement, at any depth, counting a CTE each time that it is used."""
MAX_INTEGER = 2**63 - 1

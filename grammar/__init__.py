"""Installed as `desk.grammar`: the QQL grammar, and the grammars that constrain decoding."""

"""Installed as `desk.grammar`: the QQL grammar."""

"""Installed as `desk.models`: the catalog. In a checkout the weights land here too."""

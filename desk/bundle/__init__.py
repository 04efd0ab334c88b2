"""Carries desk, its wheels and its models to a machine with no network."""

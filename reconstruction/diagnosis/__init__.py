"""Finds what went wrong in a scan from its patterns and readings alone."""

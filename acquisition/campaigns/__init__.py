"""Measuring many objects with one pattern set: real ones, virtual ones, or in simulation."""

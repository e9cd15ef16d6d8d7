"""Measures ghostbench against its targets and its peers."""

"""The dialog that makes a figure for a paper."""

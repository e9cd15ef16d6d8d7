"""The window and the command line, and the workflows that both call."""

"""Dialogs that set up a bench and test it."""

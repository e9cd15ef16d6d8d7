"""Targets as PDFs that print at their true size."""

"""Scenes to learn from, and the training and scoring of networks."""

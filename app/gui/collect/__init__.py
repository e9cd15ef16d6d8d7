"""Collecting a training set: setting a campaign up, and working through it."""

"""Trained networks as methods. torch is loaded only when one of them is prepared."""

"""The torch networks and their weight format."""

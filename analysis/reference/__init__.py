"""A camera's photograph of the object, aligned with a run to serve as its truth."""

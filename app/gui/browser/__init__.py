"""Finding earlier runs: a full browser, and a strip of the latest ones."""

"""Compare methods, pattern families, ratios and noise levels, on a run or in simulation."""

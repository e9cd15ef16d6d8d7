"""Pattern sets, solvers, edges, scores and diagnosis."""

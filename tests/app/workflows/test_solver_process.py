from concurrent.futures import CancelledError
from contextlib import closing

import numpy as np
import psutil
import pytest

from ghostbench.analysis.pictures import Job, Recipe
from ghostbench.app.workflows.live import ProcessSolver
from ghostbench.reconstruction import make_patterns, reconstruct

SCENE = np.tri(16)
PATTERNS = make_patterns("pink", (16, 16), 100)
JOB = Job(Recipe(), PATTERNS.forward(SCENE), dark=0.0, noise=None)


def test_it_works_on_after_a_cancel_a_refusal_and_a_crash():
    def cancel(done, total):
        raise CancelledError

    large = make_patterns("white", (64, 64), 3000)
    expected = reconstruct(PATTERNS, JOB.readings, dark=0.0)
    others = set(psutil.Process().children())
    with closing(ProcessSolver()) as solver:
        with pytest.raises(CancelledError):
            solver.solve(large, JOB._replace(readings=large.forward(np.tri(64))), cancel)
        with pytest.raises(ValueError, match="shift"):
            solver.solve(PATTERNS, JOB._replace(recipe=Recipe("ssgi", "edges")))
        np.testing.assert_allclose(solver.solve(PATTERNS, JOB), expected, atol=1e-4)

        for child in set(psutil.Process().children()) - others:
            if "spawn_main" in " ".join(child.cmdline()):
                child.kill()
        with pytest.raises(OSError, match="process ended"):
            solver.solve(PATTERNS, JOB)
        np.testing.assert_allclose(solver.solve(PATTERNS, JOB), expected, atol=1e-4)

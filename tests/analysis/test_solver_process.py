import subprocess
import sys
from concurrent.futures import CancelledError
from contextlib import closing

import numpy as np
import psutil
import pytest

from ghostbench.analysis import Recipe, diagnose, solve
from ghostbench.analysis.solver_process import ProcessSolver
from ghostbench.reconstruction import make_patterns
from ghostbench.storage import Run


def run_of(family, side, count):
    patterns = make_patterns(family, (side, side), count)
    return Run.from_readings(patterns, patterns.forward(np.tri(side)), 0.0)


def test_it_works_on_after_a_cancel_a_refusal_and_a_crash():
    def cancel(done, total):
        raise CancelledError

    run = run_of("pink", 16, 100)
    others = set(psutil.Process().children())
    with closing(ProcessSolver()) as solver:
        with pytest.raises(CancelledError):
            solver.solve(run_of("white", 64, 3000), Recipe(), progress=cancel)
        with pytest.raises(ValueError, match="shift"):
            solver.solve(run, Recipe("ssgi", "edges"))
        np.testing.assert_allclose(solver.solve(run, Recipe()), solve(run), atol=1e-4)

        for child in set(psutil.Process().children()) - others:
            if "spawn_main" in " ".join(child.cmdline()):
                child.kill()
        with pytest.raises(OSError, match="process ended"):
            solver.solve(run, Recipe())
        np.testing.assert_allclose(solver.solve(run, Recipe()), solve(run), atol=1e-4)
        assert solver.call(diagnose, run).kinds == diagnose(run).kinds


def test_a_script_that_stops_by_itself_is_not_run_again_by_its_solver(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "from ghostbench.acquisition import Scan, ScanPlan\n"
        "from ghostbench.drivers.bench import Bench, BenchConfig\n"
        "from ghostbench.drivers.simulation import parse_simulation\n"
        "import numpy as np\n"
        "print('began', flush=True)\n"
        "plan = ScanPlan(patterns='pink', size=(16, 16), count=20000, auto_stop=True)\n"
        "config = BenchConfig(simulation=parse_simulation('rate=500'))\n"
        "with Bench(config, scene=np.tri(16)) as bench:\n"
        "    print(len(Scan(plan, 'run.h5').run(bench).readings) < 20000)\n"
    )
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout.split(), done.stderr) == (["began", "True"], "")

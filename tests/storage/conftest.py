import pytest

from ghostbench.reconstruction import make_patterns
from ghostbench.storage import Recorder, Run


@pytest.fixture
def recorder(tmp_path):
    run = Run(make_patterns("white", (4, 4), 6000), source="simulated")
    recorder = Recorder.create(tmp_path / "scans" / "run.h5", run)
    yield recorder
    recorder.close()

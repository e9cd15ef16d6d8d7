import pytest

from ghostbench.training import TrainingPlan


@pytest.fixture
def tiny():
    """A plan that trains in a moment."""
    return TrainingPlan(size=(12, 16), count=24, objects=40, batch=8, steps=12, device="cpu")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "my net.safetensors"

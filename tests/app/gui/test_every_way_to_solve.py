"""The window, the commands, a dataset and Python give one picture for one run and method."""

from dataclasses import replace

import numpy as np
import pytest

from ghostbench.analysis import Recipe, edges, solve
from ghostbench.reconstruction import make_patterns
from ghostbench.reconstruction.registry import built_in_methods
from ghostbench.storage import Run, load_run, save_run
from ghostbench.storage.datasets import open_dataset


def run_for(method):
    """A noisy run with a flat field and a missing reading, of an object that is no digit."""
    if method.takes == "own":
        patterns = make_patterns("pink", (54, 98), 42)
    else:
        shifts = method.name if method.takes == "shifted" else None
        patterns = make_patterns("pink", (16, 24), 192, shifts=shifts)
    rows, columns = np.indices(patterns.image_shape)
    light = 0.5 + columns / columns.max()
    readings = patterns.forward(light * ((rows // 5 + columns // 9) % 2))
    noise = 0.003 * readings.mean()
    readings += np.random.default_rng(0).normal(3, noise, len(readings))
    readings[5] = np.nan
    run = Run.from_readings(patterns, readings, 3.0, unit="W", flat_field=light)
    return replace(run, given_noise=2 * noise)


def assert_same(values, picture):
    # Processes differ in their number of threads, and so in their rounding.
    np.testing.assert_allclose(
        values, picture, atol=1e-3 * np.ptp(picture.values), err_msg=repr(picture)
    )


@pytest.mark.parametrize("shows", ["image", "edges"])
def test_every_method_gives_one_picture(shows, window, finish, cli, tmp_path):
    views, out = window.views, tmp_path / "out.npy"
    view = views.image if shows == "image" else views.network
    warned = []
    for name, method in built_in_methods(shows).items():
        save_run(run_for(method), path := tmp_path / f"{name}.h5")
        picture = (solve if shows == "image" else edges)(path, name)
        warned += picture.warnings

        command = "reconstruct" if shows == "image" else "edges"
        status, _, said = cli(command, path, "--method", name, "--out", out)
        assert status == 0
        assert_same(np.load(out), picture)
        assert all(warning in said for warning in picture.warnings)

        views.image_method.choose(Recipe(name if shows == "image" else "tv"))
        views.network_method.choose(Recipe(name, shows) if shows == "edges" else None)
        window.workspace.show_run(load_run(path))
        finish()
        assert_same(view.image, picture)
        assert views.shown[view].picture.warnings == picture.warnings

        if shows == "image":
            dataset = tmp_path / f"{name}-dataset.h5"
            said = cli("export", path, "--methods", name, "--out", dataset)[2]
            with open_dataset(dataset) as samples:
                assert_same(samples[0][f"image_{name}"], picture)
            assert bool(picture.warnings) == ("trust" in said)
    assert warned or shows == "edges"

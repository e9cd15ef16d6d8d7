"""A scan of thousands of channels is watched without handling its whole table each time."""

import pickle
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from ghostbench.analysis import Recipe, solve
from ghostbench.analysis.colour import colour_weights
from ghostbench.app.workflows.live import LiveView, Request
from ghostbench.common.child import Child
from ghostbench.drivers.protocols import Channel, spectral_channels
from ghostbench.reconstruction import make_patterns
from ghostbench.storage import Run

WAVELENGTHS = np.linspace(400, 700, 1001)


def test_only_new_rows_travel_and_the_last_picture_has_every_channel(monkeypatch):
    patterns = make_patterns("zigzag", (16, 16), 512, pairs=True)
    spectra = np.exp(-0.5 * ((WAVELENGTHS[:, None] - [470, 630]) / 30) ** 2)
    cube = np.tensordot(spectra, [np.tri(16), 1 - np.tri(16)], 1)
    readings = patterns.forward(cube).T + np.random.default_rng(0).normal(0, 0.05, (512, 1001))
    run = Run.from_readings(patterns, readings, channels=spectral_channels(WAVELENGTHS, "W"))
    sent, call = [], Child.call

    def counted(child, *arguments, **options):
        sent.append(len(pickle.dumps(arguments)))
        return call(child, *arguments, **options)

    def shown(run, live):
        sent.clear()
        view.show(Request(run, Recipe(), live=live))
        view._signals.join()
        view.image.worker.join()
        return view.image.answer.picture

    monkeypatch.setattr(Child, "call", counted)
    with closing(LiveView()) as view:
        for rows in (100, 300, 500, 512):
            live = shown(replace(run, raw=run.raw[:rows]), live=True)
        assert sum(sent) < run.raw.nbytes / 20
        np.testing.assert_allclose(view.signal.values, run.total.readings, rtol=1e-4, atol=0.01)
        np.testing.assert_allclose(live.cube, cube, atol=0.05)
        np.testing.assert_allclose(shown(run, live=False).cube, solve(run), atol=1e-5)
        # Other readings under the same name are not taken for more of the last.
        doubled = replace(run, raw=Run.from_readings(patterns, 2 * readings, channels=1001).raw)
        for is_live in (False, True):
            np.testing.assert_allclose(shown(doubled, is_live).cube, 2 * cube, atol=0.1)


@pytest.mark.parametrize("ends", [(400, 700), (700, 400), (900, 1700)])
def test_long_wavelengths_are_red_and_a_flat_spectrum_is_grey(ends):
    wavelengths = np.linspace(*ends, 40)
    weights = colour_weights(spectral_channels(wavelengths, "W"))
    np.testing.assert_allclose(weights.sum(axis=1), 1)
    assert (np.diff(weights @ wavelengths) < -50).all()
    assert colour_weights([Channel("X", "V"), Channel("Y", "V"), Channel("R", "V")]) is None
    assert (colour_weights([Channel(name) for name in "BGR"]) == np.eye(3)[::-1]).all()

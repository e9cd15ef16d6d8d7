import numpy as np
import pytest

from ghostbench.reconstruction import make_patterns
from ghostbench.reconstruction.bench_model.repairs import Repair
from ghostbench.storage import Run, load_run, save_run
from ghostbench.storage.channel_corrections import CorrectedChannels, RowCorrection
from ghostbench.storage.exposures import Flag, Kind, make_rows

ROWS = np.arange(200)
IS_DARK = ROWS % 10 == 0
LIGHT = np.random.default_rng(0).uniform(5, 9, (200, 3)) * ~IS_DARK[:, None]
DARK = np.array([1.0, 2.0, 0.0])


def table(values):
    return make_rows(
        np.where(IS_DARK, Kind.DARK, Kind.PATTERN), values, pattern=np.where(IS_DARK, -1, ROWS)
    )


def test_each_term_of_the_bench_is_undone_in_every_channel():
    gain, room = 1 + ROWS / 500, np.sin(ROWS / 40)
    values = LIGHT * gain[:, None] + DARK + room[:, None] * [0.7, 0.0, 0.3]
    for row in ROWS[1:]:
        values[row] = 0.8 * values[row] + 0.2 * values[row - 1]
    correction = RowCorrection(np.append(ROWS[1:], -1), gain, room, ((1, 0.25),))
    corrected = CorrectedChannels(table(np.roll(values, 1, axis=0)), correction, pairs=False)
    assert corrected.dark == pytest.approx(DARK)
    assert corrected.values(ROWS)[:-1] == pytest.approx((LIGHT + DARK)[:-1])
    assert np.isnan(corrected.values(ROWS)[-1]).all()


def test_one_channels_dark_step_is_taken_out_of_that_channel():
    noise = np.random.default_rng(1).normal(0, 0.01, LIGHT.shape)
    raw = table(LIGHT + DARK + noise + (ROWS >= 100)[:, None] * [0, 3, 0])
    raw["segment"][100:] = 1
    run = Run(make_patterns("white", (4, 4), 200), raw)
    assert (run.readings - run.dark)[~IS_DARK] == pytest.approx(LIGHT[~IS_DARK], abs=0.05)


def test_repeats_average_what_each_channel_has(tmp_path):
    passes = [[[1, np.inf], [np.inf, np.inf]], [[3, 5], [np.nan, 7]]]
    run = Run.from_readings(make_patterns("white", (4, 4), 2), passes, repeats=True, channels=2)
    run = load_run(save_run(run, tmp_path / "run.h5").path)
    np.testing.assert_array_equal(run.readings, [[2, 5], [np.nan, 7]])
    assert run.raw["flags"].tolist() == [Flag.PARTLY_OVER_RANGE, Flag.OVER_RANGE, 0, 0]
    assert [channel.name for channel in run.channels] == ["0", "1"]


def test_room_light_that_no_dark_reading_saw_is_taken_out_of_its_channels():
    room = 4.0 * (ROWS >= 120)
    light = np.random.default_rng(2).normal(1, 0.01, (200, 3)) * (7 + np.sin(ROWS))[:, None]
    readings, repair = light + np.outer(room, [0.75, 0, 0.25]), Repair("step", background=room)
    patterns = make_patterns("white", (4, 4), 200)
    run = Run.from_readings(patterns, readings, 0.0, channels=3, repairs=(repair,))
    assert run.readings - run.dark == pytest.approx(light, abs=0.05)

"""What the options leave open is settled by the readings, or else refused or warned of."""

import numpy as np
import pytest
from scipy.io import savemat

from ghostbench.reconstruction import PictureWarning, hadamard_in_order, make_patterns
from ghostbench.storage.importing import Importer, ImportOptions, import_run
from ghostbench.storage.importing.suggestions import suggest

pytestmark = pytest.mark.filterwarnings("error")
SIZE = (16, 16)
ZIGZAG = {"patterns": "zigzag", "size": SIZE}


def noisy(readings, sigma=0.01):
    return readings + np.random.default_rng(0).normal(0, sigma, np.shape(readings))


def assert_fits(run, scene, tolerance=0.1):
    np.testing.assert_allclose(run.readings, run.patterns.forward(scene), atol=tolerance)


def best(path, **options):
    return suggest(Importer(), path, ImportOptions(**options))[0].options


@pytest.fixture
def colours(scene, tmp_path):
    """Saves a column for each colour of a picture, and gives the file and the colours."""

    def save(header):
        images = np.stack([scene, 0.5 * scene + 0.1 * scene.T, 0.2 * scene])
        readings = noisy(make_patterns("zigzag", SIZE, 256).forward(images)).T
        np.savetxt(tmp_path / "rgb.csv", readings, delimiter=",", header=header, comments="")
        return tmp_path / "rgb.csv", images

    return save


@pytest.mark.parametrize("family", ["hadamard", "zigzag", "white", "pink"])
def test_differences_are_known_without_being_named(saved, scene, family):
    y = noisy(make_patterns(family, SIZE, 512, pairs=True).forward(scene))
    run = import_run(saved(y[0::2] - y[1::2]), patterns=family, size=SIZE)
    assert_fits(run, scene)
    assert run.dark == 0 and "signed differences" in run.plan["import"]["notes"]


def test_differences_from_a_coarse_meter_are_mostly_zero(saved, scene):
    readings = 4 * np.round(make_patterns("zigzag", SIZE, 256).signed().forward(scene) / 4)
    assert np.mean(readings < 0) < 0.15
    assert_fits(import_run(saved(readings), **ZIGZAG), scene, 2)
    assert best(saved(readings)).signed


@pytest.mark.parametrize("family", ["hadamard", "white", "raster"])
def test_faint_light_that_noise_takes_below_zero_is_no_difference(saved, family, recwarn):
    point = np.zeros(SIZE)
    point[5, 3] = 1
    readings = noisy(make_patterns(family, SIZE, 256).forward(point), 0.1)
    assert_fits(import_run(saved(readings), patterns=family, size=SIZE), point, 0.5)


def test_light_on_a_negative_dark_level_is_no_difference(saved, scene):
    dark = -scene.sum() / 2
    readings = make_patterns("zigzag", SIZE, 256).forward(scene) + dark
    assert not import_run(saved(readings), **ZIGZAG, dark=dark).patterns.bipolar


@pytest.mark.parametrize("count", [128, 256, 512])
@pytest.mark.parametrize("halves", [False, True])
@pytest.mark.parametrize("pairs", [None, True])
def test_pairs_are_known_without_being_named(saved, scene, count, halves, pairs):
    y = noisy(make_patterns("zigzag", SIZE, count, pairs=True).forward(scene))
    run = import_run(saved(np.r_[y[0::2], y[1::2]] if halves else y), **ZIGZAG, pairs=pairs)
    assert run.patterns.pairs
    assert_fits(run, scene)


def test_an_object_in_half_of_the_field_makes_no_pairs(saved, scene):
    scene[:8] = 0
    path = saved(noisy(make_patterns("hadamard", SIZE, 256).forward(scene)))
    assert_fits(import_run(path, patterns="hadamard", size=SIZE), scene)
    assert best(path).changed() == {"patterns": "hadamard", "size": list(SIZE)}


@pytest.mark.parametrize("family", ["zigzag", "walsh", "russian-doll"])
@pytest.mark.parametrize("corner", [(0, 15), (15, 0), (15, 15)])
@pytest.mark.parametrize("gain", [1, -1])
def test_a_spot_in_a_corner_makes_no_pairs(saved, family, corner, gain, recwarn):
    spot = gain * np.exp(-np.square(np.indices(SIZE).T - corner).sum(axis=-1) / 2)
    path = saved(noisy(make_patterns(family, SIZE, 256).forward(spot)))
    assert_fits(import_run(path, patterns=family, size=SIZE), spot)


@pytest.mark.parametrize("pairs", [False, True])
@pytest.mark.parametrize("cycles", [33, 127, 255])
def test_flicker_changes_no_layout(saved, scene, pairs, cycles, recwarn):
    patterns = make_patterns("white", SIZE, 512, pairs=pairs)
    ripple = 1 + 0.5 * np.sin(2 * np.pi * cycles * np.arange(512) / 512 + 1)
    readings = patterns.forward(scene) * ripple
    run = import_run(saved(readings), patterns="white", size=SIZE, pairs=pairs or None)
    assert run.patterns.pairs == pairs
    np.testing.assert_allclose(run.raw["value"][np.argsort(run.raw["pattern"])], readings)


def test_an_offset_that_leaves_readings_of_both_signs_is_no_difference(saved, scene, recwarn):
    light = make_patterns("white", SIZE, 1024).forward(scene)
    path = saved(light - light.mean() + 0.25 * light.std())
    run = import_run(path, patterns="white", size=SIZE)
    assert not run.patterns.bipolar and run.dark is None


def test_readings_less_their_mean_are_not_differences_of_darker_patterns(saved, scene):
    patterns = np.random.default_rng(0).random((600, 32, 32)) < 0.44
    np.save(file := saved([]).with_name("patterns.npy"), patterns)
    light = np.tensordot(patterns, np.kron(scene, np.ones((2, 2))))
    assert import_run(saved(light - light.mean()), patterns=file).dark is None


def test_fourier_readings_less_their_mean_keep_their_patterns(saved, scene, recwarn):
    patterns = make_patterns("fourier", SIZE, 256)
    light = np.repeat(noisy(patterns.forward(scene)), 2)
    run = import_run(saved(light - light.mean()), patterns="fourier", size=SIZE, repeats=2)
    np.testing.assert_array_equal(run.patterns, patterns)


def test_a_trace_with_a_row_for_each_pattern_is_no_set_of_colours(saved, scene):
    light = make_patterns("zigzag", SIZE, 256).forward(scene)
    path = saved(noisy(np.repeat(light, 10).reshape(256, 10)))
    assert_fits(import_run(path, **ZIGZAG, column="all", period=10), scene)


def test_repeats_that_show_no_order_are_warned_of(saved, scene):
    readings = noisy(np.tile(make_patterns("white", SIZE, 256).forward(scene), 2), 10)
    options = ImportOptions(patterns="white", size=SIZE, repeats=2)
    assert "A A B B was assumed" in Importer().load(saved(readings), options).warnings[0]


def test_repeats_of_the_whole_set_are_known_without_being_named(saved, scene):
    readings = noisy(np.tile(make_patterns("zigzag", SIZE, 256).forward(scene), 3))
    assert_fits(import_run(saved(readings), **ZIGZAG, repeats=3), scene)


@pytest.mark.parametrize(
    ("arrange", "options", "remedy"),
    [
        (lambda y: y, {"pairs": False}, "set `pairs`"),
        (lambda y: np.r_[y[0::2], y[1::2]], {"pairs": True, "pair_order": "interleaved"}, "halves"),
        (lambda y: np.tile(y[0::2], 2), {"repeats": 2, "repeat_order": "each"}, "order=whole"),
    ],
)
def test_options_that_the_readings_contradict_are_obeyed_and_doubted(
    saved, scene, arrange, options, remedy
):
    readings = noisy(arrange(make_patterns("zigzag", SIZE, 200, pairs=True).forward(scene)))
    with pytest.warns(PictureWarning, match=remedy):
        import_run(saved(readings), **ZIGZAG, **options)


def test_two_colours_are_no_pairs(colours):
    with pytest.warns(PictureWarning, match="check `pairs` and `column`"):
        import_run(colours("R,G,B")[0], **ZIGZAG, column="R,G", pairs=True)


@pytest.mark.parametrize("spread", [np.tile, np.repeat])
def test_a_part_of_a_set_that_was_read_again_is_not_one_long_scan(saved, scene, spread):
    path = saved(noisy(spread(make_patterns("pink", SIZE, 600).forward(scene), 3)))
    with pytest.warns(PictureWarning, match="set `repeats=3`"):
        import_run(path, patterns="pink", size=SIZE)
    assert_fits(import_run(path, patterns="pink", size=SIZE, repeats=3), scene)


@pytest.mark.parametrize("header", ["R,G,B", "a,b,c", ""])
def test_colours_are_chosen_or_added_but_never_take_turns(colours, header):
    path, images = colours(header)
    with pytest.raises(ValueError, match="`column=sum`") as refusal:
        import_run(path, **ZIGZAG)
    assert "column=all" not in str(refusal.value)
    for columns in ("all", "1,2,3"):
        with pytest.raises(ValueError, match="as colours do"):
            import_run(path, patterns="zigzag", size=(32, 32), column=columns)
    assert_fits(import_run(path, **ZIGZAG, column=2), images[1])
    assert_fits(import_run(path, **ZIGZAG, column="sum"), images.sum(axis=0))
    assert best(path).channels


def test_colours_in_variables(colours, tmp_path):
    path, images = colours("")
    savemat(
        file := tmp_path / "rgb.mat",
        dict(zip("RGB", np.loadtxt(path, delimiter=",").T, strict=True)),
    )
    with pytest.raises(ValueError, match="as colours do"):
        import_run(file, **ZIGZAG, key="R,G,B")
    assert_fits(import_run(file, **ZIGZAG, key="R,G,B", column="sum"), images.sum(axis=0))


def test_two_columns_that_pair_off_are_offered_as_pairs(saved, scene):
    readings = noisy(make_patterns("zigzag", SIZE, 512, pairs=True).forward(scene))
    path = saved(readings.reshape(-1, 2))
    with pytest.raises(ValueError, match="`column=1,2` `pairs`"):
        import_run(path, **ZIGZAG)


@pytest.mark.parametrize("shape", [(16, 16), (8, 32), (128, 128)])
@pytest.mark.parametrize("numbered", [False, True])
def test_every_column_of_a_grid_keeps_its_place(saved, shape, numbered):
    grid = np.random.default_rng(0).normal(size=shape)
    grid[:, shape[1] // 2 :] = grid[-2:] = 0
    grid[:, 3] = np.sort(grid[:, 3])
    path = saved(np.c_[np.arange(len(grid)), grid] if numbered else grid)
    series = Importer().series(path, ImportOptions(column="all"))
    np.testing.assert_array_equal(series.values, grid.ravel())


def test_a_title_does_not_name_the_first_column_of_a_grid(tmp_path):
    grid = np.random.default_rng(0).normal(size=(8, 8))
    np.savetxt(
        path := tmp_path / "grid.csv", grid, delimiter=",", header="Scan,,,,,,,", comments=""
    )
    series = Importer().series(path, ImportOptions(column="all"))
    np.testing.assert_array_equal(series.values, grid.ravel())


def test_a_raster_saved_as_a_picture(saved, scene):
    scene[:, :3] = 0
    assert_fits(import_run(saved(scene), patterns="raster", size=SIZE, column="all"), scene)


def test_frames_one_after_another_are_counted(saved, scene):
    readings = np.tile(make_patterns("zigzag", SIZE, 256).forward(scene), 3)
    assert import_run(saved(readings), **ZIGZAG, frame=2).plan["import"]["origin"] == "frame 2 of 3"


def test_a_size_that_was_not_given_is_named(saved, scene):
    readings = make_patterns("zigzag", SIZE, 256).forward(scene)
    with pytest.warns(PictureWarning, match="64 x 64 was assumed; set `size=16`"):
        import_run(saved(readings), patterns="zigzag")


def test_numbers_that_could_be_thousands_are_named(tmp_path, scene):
    readings = make_patterns("zigzag", SIZE, 256).forward(scene)
    np.savetxt(path := tmp_path / "counts.txt", readings + 0.035, "%.3f")
    assert "as a decimal" in import_run(path, **ZIGZAG).plan["import"]["notes"]
    with pytest.warns(PictureWarning, match="`decimal=comma`"):
        import_run(path, **ZIGZAG, dark=0.035)
    run = import_run(path, **ZIGZAG, dark=35, decimal="comma")
    np.testing.assert_allclose(run.readings - run.dark, 1000 * readings, atol=1)


def test_another_programs_fourier_scan_is_not_cut_to_fit(saved):
    readings = np.random.default_rng(0).random(520)
    with pytest.raises(ValueError, match="set `steps` and `order`") as refusal:
        import_run(saved(readings), patterns="fourier", size=SIZE)
    assert "`count" not in str(refusal.value)


def test_a_right_order_of_ones_own_is_not_doubted(saved, scene):
    order = np.random.default_rng(0).permutation(256)
    path = saved(noisy(hadamard_in_order(SIZE, order, pairs=True).forward(scene)))
    run = import_run(path, patterns="hadamard", size=SIZE, order=saved(order, "order.txt"))
    assert_fits(run, scene)


def test_an_order_can_be_a_column_beside_the_readings(scene, tmp_path):
    order = np.random.default_rng(0).permutation(256)
    on_off = noisy(hadamard_in_order(SIZE, order, pairs=True).forward(scene)).reshape(-1, 2)
    path = tmp_path / "log.csv"
    np.savetxt(path, np.column_stack([order, on_off]), "%g", ",", header="row,on,off")
    options = {"column": "on,off", "order": path, "order_key": "row", "pairs": True}
    assert_fits(import_run(path, patterns="hadamard", size=SIZE, **options), scene)


def test_a_greeting_is_passed_over_but_an_error_may_be_a_lost_reading(tmp_path):
    def read(first, **options):
        lines = [f"10:02:{k:02d}.000 -> {v}" for k, v in enumerate([first, 755, 29, 410, 388, 391])]
        (path := tmp_path / "serial.txt").write_text("\n".join(lines))
        return Importer().series(path, ImportOptions(**options)).values.tolist()

    assert read("Ready") == read("Sensor ready!") == [755, 29, 410, 388, 391]
    for first in ("Error", "not ready"):
        with pytest.raises(ValueError, match="`header_rows=1`"):
            read(first)
    assert read("Error", header_rows=1) == read("Ready")

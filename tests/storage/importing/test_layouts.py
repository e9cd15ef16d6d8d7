"""However the readings are laid out, each ends up beside its own pattern."""

import numpy as np
import pytest

from ghostbench.reconstruction import hadamard_in_order, make_patterns
from ghostbench.storage.importing import ImportOptions, import_run
from ghostbench.storage.importing.options import load_options, save_options

SIZE = (16, 16)
PAIRS = make_patterns("zigzag", SIZE, 512, pairs=True)
ZIGZAG = {"patterns": "zigzag", "size": SIZE}


def assert_fits(run, scene, count):
    assert len(run.readings) == count
    np.testing.assert_allclose(run.readings, run.patterns.forward(scene), atol=1e-4)


@pytest.mark.parametrize(
    ("arrange", "options", "count"),
    [
        (lambda y: y, {"pairs": True}, 512),
        (lambda y: y[:100], {"pairs": True}, 100),
        (lambda y: y[0::2], {}, 256),
        (lambda y: y[0::2] - y[1::2], {"signed": True}, 256),
        (lambda y: np.r_[y[0::2], y[1::2]], {"pair_order": "halves"}, 512),
        (lambda y: np.r_[0, 0, 9, y, 7], {"pairs": True, "skip": 3, "count": 512}, 512),
        (lambda y: np.c_[y - 1, y + 1].ravel(), {"pairs": True, "repeats": 2}, 512),
        (
            lambda y: np.r_[y - 1, y + 1],
            {"pairs": True, "repeats": 2, "repeat_order": "whole"},
            512,
        ),
        (lambda y: np.r_[0 * y, y, 0 * y], {"pairs": True, "frame": 2}, 512),
        (lambda y: np.c_[y[0::2], y[1::2]], {"pairs": True, "column": "1,2"}, 512),
    ],
)
def test_layouts(saved, scene, arrange, options, count):
    assert_fits(import_run(saved(arrange(PAIRS.forward(scene))), **ZIGZAG, **options), scene, count)


@pytest.mark.parametrize("family", ["white", "hadamard", "fourier"])
def test_column_major_and_signed_families_that_are_not_square(saved, scene, family):
    shown = make_patterns(family, (16, 8), 128, seed=3, pairs=True)
    readings = shown.forward(scene[:8].T)
    path = saved(readings[0::2] - readings[1::2])
    run = import_run(path, patterns=family, size=(8, 16), seed=3, signed=True, transpose=True)
    assert_fits(run, scene[:8], 64)
    assert run.dark == 0


@pytest.mark.parametrize("stored", ["originals", "signed", "interleaved", "halves"])
def test_a_pattern_file_may_or_may_not_hold_the_complements(tmp_path, saved, scene, stored):
    shown, readings = np.asarray(PAIRS), PAIRS.forward(scene)
    on, off = shown[0::2], shown[1::2]
    forms = {"originals": on, "signed": on - off, "interleaved": shown, "halves": np.r_[on, off]}
    np.save(tmp_path / "p.npy", forms[stored])
    path = saved(np.r_[readings[0::2], readings[1::2]])
    assert_fits(import_run(path, patterns=tmp_path / "p.npy", pair_order="halves"), scene, 512)


@pytest.mark.parametrize("base", [0, 1])
def test_a_hadamard_order_counts_from_zero_or_one(saved, scene, base):
    order = np.random.default_rng(0).permutation(256)
    path = saved(hadamard_in_order(SIZE, order).forward(scene))
    run = import_run(path, patterns="hadamard", size=SIZE, order=saved(order + base, "order.txt"))
    assert_fits(run, scene, 256)


def test_an_order_that_could_count_from_either_asks(saved):
    with pytest.raises(ValueError, match="`order_base=0`"):
        import_run(saved([2.0, 1.0]), patterns="hadamard", order=saved([5, 3], "order.txt"))


@pytest.mark.parametrize(
    ("count", "options", "remedy"),
    [
        (512, {}, "check `size`"),
        (255, {}, "`count=255`"),
        (101, {"pairs": True}, "even number"),
        (101, {"repeats": 2}, "`repeats`"),
        (100, {"count": 200}, "too few"),
        (100, {"skip": 100}, "skip fewer"),
        (256, {"frame": 2}, "`frame`"),
        (256, {"pairs": True, "signed": True}, "pairs or signed"),
    ],
)
def test_a_count_that_cannot_be_right_is_refused(saved, count, options, remedy):
    with pytest.raises(ValueError, match=remedy):
        import_run(saved(np.random.default_rng(0).random(count)), **ZIGZAG, **options)


@pytest.mark.parametrize("family", ["zigzag", "hadamard"])
@pytest.mark.parametrize(
    ("spoil", "advised"),
    [
        (lambda y: np.r_[y[5:11], y], {"skip"}),
        (lambda y: np.r_[y, y[5:11]], {"count"}),
        (lambda y: np.repeat(y, 3), {"repeats"}),
        (lambda y: np.tile(y, 3), {"repeats", "frame"}),
        (lambda y: np.pad(np.repeat(y, 8), 30), {"trace"}),
        (lambda y: np.random.default_rng(0).permutation(np.r_[y, y[5:11]]), set()),
    ],
)
def test_only_remedies_that_fit_are_advised(saved, scene, family, spoil, advised):
    readings = make_patterns(family, (16, 16), 512, pairs=True).forward(scene)
    with pytest.raises(ValueError, match="has 512 patterns") as refusal:
        import_run(saved(spoil(readings)), patterns=family, size=(16, 16), pairs=True)
    assert set(refusal.value.settings) - {"size", "patterns", "suggest"} == advised


@pytest.mark.parametrize("count", [512, 200])
@pytest.mark.parametrize("lost", [False, True])
def test_the_patterns_settle_what_a_blank_line_means(tmp_path, scene, count, lost):
    readings = PAIRS.forward(scene)[:count]
    cells = list(map(str, readings))
    (path := tmp_path / "y.txt").write_text("\n".join([*cells[:9], "", *cells[9 + lost :]]))
    readings[9] = np.nan if lost else readings[9]
    np.testing.assert_allclose(import_run(path, **ZIGZAG, pairs=True).readings, readings)


def test_random_patterns_past_the_limit_are_not_made(saved):
    with pytest.raises(ValueError, match="over the limit"):
        import_run(saved(np.ones(600)), patterns="white", size=(1024, 1024))


def test_dark_unit_and_decibels(tmp_path):
    (path := tmp_path / "y.csv").write_text("Power (dBm)\n0\n-10\n10\n-30\n")
    run = import_run(path, patterns="white", size=(4, 4), dark=1e-7)
    assert run.readings == pytest.approx([1e-3, 1e-4, 1e-2, 1e-6])
    assert (run.unit, run.dark, run.source) == ("W", 1e-7, "imported")


def test_options_are_saved_with_a_version(tmp_path):
    options = ImportOptions(patterns=str(tmp_path / "p.npy"), size=(8, 4), window=(0.2, 0.5))
    for each in (options, options.replace(noise=0.02, signed=False)):
        save_options(each, path := tmp_path / "lab.toml")
        assert load_options(path) == each
    path.write_text('patterns = "p.npy"\nsize = [8, 4]\nwindow = [0.2, 0.5]\n')
    assert load_options(path).changed() == options.changed()
    path.write_text('format_version = 1\npatterns = "zigzag"\npairs = true\n')
    # That version had nothing inferred, so its files leave nothing open.
    closed = {"signed": False, "pair_order": "interleaved", "repeat_order": "each"}
    assert load_options(path) == ImportOptions(patterns="zigzag", pairs=True, **closed)
    path.write_text("format_version = 3\n")
    with pytest.raises(ValueError, match=r"lab\.toml has format version 3"):
        load_options(path)

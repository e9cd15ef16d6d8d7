import numpy as np
import pytest

from ghostbench.reconstruction import make_patterns
from ghostbench.storage.importing import Importer, ImportOptions, import_run
from ghostbench.storage.importing.fit import doubt_about
from ghostbench.storage.importing.suggestions import suggest

SIZE = (16, 16)


def noisy(readings):
    return readings + np.random.default_rng(0).normal(0, 0.002 * readings.mean(), len(readings))


def best(path, **options):
    return suggest(Importer(), path, ImportOptions(**options))[0].options


@pytest.mark.parametrize("family", ["hadamard", "zigzag", "fourier", "white", "pink"])
@pytest.mark.parametrize("layout", ["interleaved", "halves", "signed"])
def test_family_and_layout_are_found(saved, scene, family, layout):
    y = noisy(make_patterns(family, SIZE, 512, pairs=True).forward(scene))
    forms = {"interleaved": y, "halves": np.r_[y[0::2], y[1::2]], "signed": y[0::2] - y[1::2]}
    found = best(saved(forms[layout]), size=SIZE)
    assert found.patterns == family
    assert (
        "signed" if found.signed else found.pairs and (found.pair_order or "interleaved")
    ) == layout


def test_the_column_and_the_size_are_found(saved, scene):
    readings = noisy(make_patterns("hadamard", SIZE, 256).forward(scene))
    monitor = np.random.default_rng(1).normal(5, 0.1, 256)
    found = best(saved(np.c_[monitor, readings]))
    assert (found.column, found.patterns, found.size, found.paired) == (
        "2",
        "hadamard",
        SIZE,
        False,
    )


def test_column_major_is_found_where_the_picture_is_not_square(tmp_path, saved, scene):
    patterns = make_patterns("pink", (16, 10), 160)
    np.save(tmp_path / "p.npy", np.asarray(patterns).swapaxes(1, 2).reshape(160, -1))
    path = saved(noisy(patterns.forward(scene[:, :10])))
    assert best(path, patterns=str(tmp_path / "p.npy"), size=(16, 10)).transpose


def test_unrelated_numbers_get_no_suggestion(saved):
    path = saved(np.random.default_rng(0).normal(5, 1, 256))
    assert suggest(Importer(), path, ImportOptions(size=SIZE)) == []


def test_wrong_options_are_doubted_and_right_ones_are_not(saved, scene):
    readings = noisy(make_patterns("pink", SIZE, 256).forward(scene))
    options = {"patterns": "pink", "size": SIZE}
    assert doubt_about(import_run(saved(readings), **options)) is None
    assert "`suggest`" in doubt_about(import_run(saved(readings), **options, seed=1))
    centred = saved(readings - readings.mean())
    assert "`signed`" in doubt_about(import_run(centred, **options, signed=False))


@pytest.mark.parametrize("axis", [None, "last"])
def test_the_axis_of_a_square_matrix_is_found(saved, scene, tmp_path, axis):
    matrix = np.asarray(make_patterns("white", SIZE, 256)).reshape(256, 256)
    np.save(file := tmp_path / "patterns.npy", matrix.T if axis else matrix)
    found = suggest(Importer(), saved(matrix @ scene.ravel()), ImportOptions(patterns=str(file)))
    assert [suggestion.options.pattern_axis for suggestion in found] == [axis]


@pytest.mark.parametrize("seed", range(3))
def test_an_unknown_order_from_coarse_to_fine_gets_no_suggestion(saved, scene, seed):
    pairs = noisy(make_patterns("zigzag", SIZE, 512, pairs=True).forward(scene)).reshape(-1, 2)
    places = np.arange(256) * np.random.default_rng(seed).lognormal(0, 0.4, 256)
    path = saved(pairs[places.argsort()].ravel())
    assert suggest(Importer(), path, ImportOptions(size=SIZE)) == []


@pytest.mark.parametrize("pairs", [True, False])
def test_a_trace_is_recognised_unasked_though_it_starts_early(saved, scene, pairs):
    readings = make_patterns("zigzag", SIZE, 256 * (1 + pairs), pairs=pairs).forward(scene)
    trace = np.pad(np.repeat(readings, 24), (1500, 100))
    found = best(saved(trace + np.random.default_rng(0).normal(0, 0.005, len(trace))))
    assert (found.patterns, found.size, found.paired, found.trace) == ("zigzag", SIZE, pairs, True)


def test_a_refusal_advises_signed_only_for_differences(saved, scene, tmp_path):
    patterns = make_patterns("pink", SIZE, 512, pairs=True)
    np.save(file := tmp_path / "patterns.npy", np.asarray(patterns)[0::2])
    readings = noisy(patterns.forward(scene))
    for values, advised, wrong in (
        (readings[0::2] - readings[1::2], "`signed`", "`count"),
        (readings[:256], "`count=256`", "`signed`"),
    ):
        with pytest.raises(ValueError, match=advised) as refusal:
            import_run(saved(values), patterns=file, pairs=True)
        assert wrong not in str(refusal.value)

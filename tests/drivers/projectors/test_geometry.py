import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ghostbench.drivers.projectors.geometry import Geometry, GeometrySettings, Panel
from ghostbench.drivers.projectors.mosaic import Mosaic
from ghostbench.drivers.protocols import Region

DIAMOND = Panel(1140, 912, diamond=True)
XGA = Panel(768, 1024)


def geometry(panel=XGA, **settings):
    return Geometry(panel, GeometrySettings(**settings))


def lit_box(mirrors):
    rows, columns = np.nonzero(mirrors.pixels())
    return rows.min(), columns.min(), np.ptp(rows) + 1, np.ptp(columns) + 1


@pytest.mark.parametrize(("size", "pitch"), [(32, 17), (64, 8), (128, 4), (256, 2)])
def test_a_square_pixel_on_the_diamond_grid_has_twice_as_many_rows(size, pitch):
    pattern = np.zeros((size, size))
    pattern[3, 5] = 1
    assert lit_box(geometry(DIAMOND).mirrors(pattern))[2:] == (2 * pitch, pitch)


def test_the_field_is_centred_and_moves_with_the_offsets():
    ones = np.ones((8, 16))
    assert lit_box(geometry(mirrors_per_pixel=4).mirrors(ones)) == (368, 480, 32, 64)
    moved = geometry(mirrors_per_pixel=4, offset_x=-100, offset_y=7)
    assert lit_box(moved.mirrors(ones)) == (375, 380, 32, 64)
    assert moved.field((8, 16)) == Region(375 / 768, 380 / 1024, 32 / 768, 64 / 1024)


def test_flips_turn_the_whole_panel_and_inversion_includes_the_margin():
    pattern = np.random.default_rng(0).integers(0, 2, (6, 9))
    plain = geometry(offset_x=31).mirrors(pattern).pixels()
    for setting, expected in [
        ("flip_horizontal", plain[:, ::-1]),
        ("flip_vertical", plain[::-1]),
        ("inverted", 1 - plain),
    ]:
        shown = geometry(offset_x=31, **{setting: True}).mirrors(pattern).pixels()
        assert np.array_equal(shown, expected)
    assert geometry(inverted=True).dark().pixels().all()


@given(
    st.sampled_from([DIAMOND, XGA]),
    st.tuples(st.integers(1, 40), st.integers(1, 40)),
    st.builds(Region, *[st.floats(0, 0.4)] * 2, *[st.floats(0.3, 0.6)] * 2),
)
def test_each_pixel_passes_its_own_share_of_light_inside_the_region(panel, shape, region):
    pattern = np.random.default_rng(0).random(shape)
    field = geometry(panel).field(shape, region)
    assert field.top >= region.top - 1e-6
    assert field.left + field.width <= region.left + region.width + 1e-6
    assert geometry(panel).field(shape, field) == field

    pixels = geometry(panel).mirrors(pattern, region).pixels()
    top, left, height, width = np.rint(np.multiply(field, panel.shape * 2)).astype(int)
    inside = pixels[top : top + height, left : left + width]
    blocks = inside.reshape(shape[0], height // shape[0], shape[1], -1)
    assert pixels.shape == panel.shape
    assert inside.sum() == pixels.sum()
    assert np.abs(blocks.mean((1, 3)) - pattern).max() <= 0.5001 / blocks[0, :, 0].size


@pytest.mark.parametrize(
    ("settings", "pattern", "region", "message"),
    [
        ({}, np.ones((800, 8)), None, "do not fit"),
        ({"mirrors_per_pixel": 13}, np.ones((64, 64)), None, "12 or fewer"),
        ({"offset_x": 600}, np.ones((8, 8)), None, "smaller offset"),
        ({"mirrors_per_pixel": 1}, np.full((8, 8), 0.5), None, "Grey patterns need"),
        ({}, np.full((8, 8), 255), None, "between 0 and 1"),
        ({}, np.full((8, 8), np.nan), None, "between 0 and 1"),
        ({}, np.ones(8), None, "rows and columns"),
        ({}, np.ones((8, 8)), Region(0.5, 0, 0.6, 1), "must lie on the projector"),
    ],
)
def test_what_cannot_be_shown_is_refused(settings, pattern, region, message):
    with pytest.raises(ValueError, match=message):
        geometry(**settings).mirrors(pattern, region)


def test_a_mosaic_gives_its_pixels_back_and_splits_anywhere():
    pixels = np.kron(np.random.default_rng(1).integers(0, 3, (5, 7)), np.ones((3, 4), int))
    mosaic = Mosaic.from_pixels(pixels)
    assert mosaic.cells.shape == (5, 7)
    assert np.array_equal(mosaic.pixels(), pixels)
    assert np.array_equal(mosaic.columns(6, 21).pixels(), pixels[:, 6:21])


@given(st.lists(st.integers(1, 20), min_size=1, max_size=30), st.sampled_from([1, 40]))
def test_packed_lines_hold_the_same_mirrors(widths, copies):
    cells = np.random.default_rng(0).integers(0, 2, (2, 3, len(widths) * copies), np.uint8)
    mosaic = Mosaic(cells, np.array([1, 2, 3]), np.array(widths * copies))
    assert np.array_equal(mosaic.bit_lines(), np.packbits(mosaic.lines(), axis=-1))

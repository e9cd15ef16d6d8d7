"""What the commands do can be done from Python, and shows well in a notebook."""

import io
import json

import numpy as np
import pytest
from PIL import Image

from ghostbench.acquisition import collect, print_target
from ghostbench.acquisition.selftest import self_test
from ghostbench.analysis import (
    diagnose,
    export,
    figure,
    find_limits,
    info,
    set_pixel_size,
    solve,
    sweep,
)
from ghostbench.drivers.bench import Bench
from ghostbench.reconstruction import make_patterns
from ghostbench.storage import Run, load_run, save_run
from ghostbench.storage.datasets import open_dataset
from ghostbench.storage.importing import import_run
from ghostbench.training.report import Losses, Report

PATTERNS = make_patterns("white", (8, 8), 96)
SCENE = np.tri(8)


@pytest.fixture
def run(tmp_path):
    run = Run.from_readings(PATTERNS, PATTERNS.forward(SCENE), 0.0, truth=SCENE, label="<b>")
    return save_run(run, tmp_path / "run.h5")


def test_a_figure_has_a_row_for_each_run_and_a_picture_for_each_method(run, tmp_path):
    drawn = figure([run, run.path], ("tv", "gi"), tmp_path / "figure.svg", pixel_size=0.5)
    titles = [panel.title for panel in drawn.panels]
    assert titles == ["Reference", "TV", "GI"] * 2
    np.testing.assert_allclose(drawn.panels[1].image, SCENE, atol=0.1)
    assert (tmp_path / "figure.svg").read_text("utf-8").count(">1 mm<") == 6
    assert Image.open(io.BytesIO(figure(run)._repr_png_())).format == "PNG"


def test_a_sweep_shows_its_grid_and_curves(run):
    study = sweep(run, methods=("tv",), ratios=(0.5, 1.5))
    assert [result.count for result in study.results] == [32, 96]
    assert study._repr_html_().count("<img") == 2 and "2 pictures" in repr(study)


def test_info_is_the_commands_report_and_its_json(run, cli):
    facts = info(run.path)
    assert repr(facts) + "\n" == cli("info", run.path)[1]
    assert facts["readings"] == json.loads(cli("info", "--json", run.path)[1])["readings"]


def test_a_simulated_campaign_is_the_commands(cli, tmp_path):
    collect(tmp_path / "a", samples=3, size=(8, 8), count=16)
    cli("collect", "--out", tmp_path / "b", "--samples", 3, "--size", 8, "--count", 16)
    one, other = (export(tmp_path / name, tmp_path / f"{name}.npz").paths[0] for name in "ab")
    np.testing.assert_array_equal(*(open_dataset(p).read("readings") for p in (one, other)))


def test_real_objects_are_asked_for_in_turn_and_a_campaign_resumes(tmp_path):
    def walk_away(prompt):
        if "letter_f" in prompt:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        collect(tmp_path, labels=["box", "letter_f"], size=(8, 8), count=16, ask=walk_away)
    asked = []
    campaign = collect(tmp_path, resume=True, ask=asked.append)
    assert asked == ["Place letter_f, then press Enter. "] and "2 real objects" in repr(campaign)
    assert [load_run(campaign.finished()[n]).label for n in (0, 1)] == ["box", "letter_f"]


def test_a_path_serves_for_a_run(run):
    assert diagnose(str(run.path)).verdict == diagnose(run).verdict
    assert find_limits(run.path) == find_limits(run)


def test_reports_print_as_the_commands_show_them():
    with Bench() as bench:
        lines = repr(self_test(bench)).splitlines()
    assert lines[0].startswith("PASSED  Connection") and "simulated bench passed" in lines[-1]
    history = tuple(Losses(step, 1.0, loss) for step, loss in enumerate([4, 3, 1, 2]))
    assert str(Report("Saved.", history=history, pictures=np.ones((8, 2, 8, 8)))).splitlines() == [
        "step 0: validation 4.00000",
        "step 2: loss 1.00000, validation 1.00000",
        "step 3: loss 1.00000, validation 2.00000",
        "Saved.",
    ]


def test_a_target_is_printed(tmp_path):
    saved = print_target("box", tmp_path / "box.pdf", width=20)
    assert repr(saved).startswith("20 mm wide") and saved.paths[0].read_bytes()[:4] == b"%PDF"


def test_methods_may_be_one_name_or_names_with_commas(run, tmp_path):
    assert len(sweep(run, methods="tv", ratios=(0.5,)).results) == 1
    export(run, tmp_path / "set.h5", methods="gi,dgi")
    with open_dataset(tmp_path / "set.h5") as dataset:
        assert {"image_gi", "image_dgi"} <= set(dataset[0])


def test_what_is_no_run_is_refused_in_words(run):
    for call in (solve, figure):
        with pytest.raises(ValueError, match="Give a run"):
            call(solve(run))


@pytest.mark.parametrize("name", ["run.mat", "run.npz"])
def test_the_pixel_size_survives_an_export_and_an_import(run, name, tmp_path):
    export(set_pixel_size(run, 0.04), path := tmp_path / name)
    assert import_run(path, patterns=path).pixel_size == 0.04

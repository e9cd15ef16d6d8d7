import numpy as np
import pytest
import tifffile
from scipy.linalg import hadamard

from ghostbench.reconstruction import reconstruct
from ghostbench.reconstruction.scores import edge_f1, true_edges
from ghostbench.resources import TARGETS
from ghostbench.storage import load_run
from ghostbench.storage.images import read_image
from ghostbench.storage.targets import load_object


def correlation(one, other):
    return np.corrcoef(one.ravel(), other.ravel())[0, 1]


@pytest.fixture(autouse=True)
def in_a_folder_with_accents(tmp_path, monkeypatch):
    (folder := tmp_path / "données du labo").mkdir()
    monkeypatch.chdir(folder)


def test_a_default_scan_of_the_box_gives_its_image_and_outline(cli):
    cli("scan", "--object", TARGETS / "box.png", "--out", "box.h5")
    assert cli("reconstruct", "box.h5", "--out", "box.npy")[:2] == (0, "box.npy\n")
    assert cli("edges", "box.h5", "--out", "edges.png")[0] == 0
    assert cli("edges", "box.npy", "--out", "again.npy")[0] == 0
    box = load_object("box")
    assert correlation(np.load("box.npy"), box) >= 0.95
    assert edge_f1(read_image("edges.png"), true_edges(box)) > 0.85
    assert edge_f1(np.load("again.npy"), true_edges(box)) > 0.85


@pytest.mark.parametrize("name", ["image.png", "image.tif", "image.npy"])
def test_the_letter_is_upright_in_every_format(cli, name):
    cli("scan", "--object", "letter_f", "--size", "48x64", "--ratio", "0.25", "--out", "f.h5")
    cli("reconstruct", "f.h5", "--out", name)
    assert correlation(read_image(name), load_object("letter_f")) > 0.95


@pytest.mark.parametrize("name", ["usaf1_271125", "ala1_181125"])
def test_real_walsh_runs(cli, shared_data, name):
    folder = shared_data / "measured" / "walsh64_text"
    reference = np.load(folder / f"{name}_reference.npy")
    cli(
        "import",
        folder / f"{name}.txt",
        "--patterns",
        "zigzag",
        "--size",
        64,
        "--pairs",
        "--out",
        "a.h5",
    )
    for method in ("gi", "tv"):
        assert cli("reconstruct", "a.h5", "--method", method, "--out", f"{method}.npy")[0] == 0
    assert cli("edges", "a.h5", "--out", "edges.npy")[0] == 0
    assert correlation(np.load("gi.npy"), reference) >= 0.99
    # The corner pixel of the reference holds the detector's offset.
    assert correlation(np.load("tv.npy").ravel()[1:], reference.ravel()[1:]) > 0.85
    assert correlation(np.load("edges.npy"), np.hypot(*np.gradient(np.load("tv.npy")))) > 0.4


def test_several_runs_make_a_stack_or_a_file_each(cli):
    for seed, name in enumerate("ab"):
        cli("scan", "--size", 16, "--count", 100, "--seed", seed, "--out", f"{name}.h5")
    cli("reconstruct", "a.h5", "b.h5", "--out", "stack.tif")
    cli("reconstruct", "a.h5", "b.h5", "--out", "{run}.npy")
    np.testing.assert_allclose(tifffile.imread("stack.tif")[1], np.load("b.npy"), rtol=1e-5)
    assert cli("reconstruct", "a.h5", "b.h5", "--out", "x.png")[1].split() == ["x_a.png", "x_b.png"]


def test_a_video_gives_a_stack_or_the_frame_asked_for(cli):
    cli("scan", "--size", 16, "--count", 50, "--frames", 3, "--out", "video.h5")
    cli("reconstruct", "video.h5", "--method", "gi", "--out", "all.npy")
    cli("reconstruct", "video.h5", "--method", "gi", "--frame", 2, "--count", 20, "--out", "2.npy")
    frame = load_run("video.h5").frame(1)
    assert np.load("all.npy").shape == (3, 16, 16)
    assert (
        correlation(np.load("2.npy"), reconstruct(frame.patterns[:20], frame.readings[:20], "gi"))
        > 0.999
    )


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("reconstruct missing.h5 --out a.png", "missing.h5"),
        ("reconstruct run.h5 --out run.h5", ".png"),
        ("reconstruct run.h5 --out a.png --method magic", "magic"),
        ("reconstruct run.h5 --out a.png --count 999", "from 1 to 32"),
        ("reconstruct run.h5 --out a.png --frame 0", "--frame"),
        ("reconstruct run.h5 --out a.png --smoothing -1", "moothing"),
        ("reconstruct run.h5 --out a.png --method decoder", "preset"),
        ("edges run.h5 --out a.png --method ssgi", "shift"),
        ("reconstruct run.h5 --out a.png --weights w.safetensors", "belongs to hed"),
        ("edges image.png --out a.png --count 3", "need a run"),
        ("edges missing.png --out a.png", "missing.png"),
        ("reconstuct run.h5 --out a.png", "did you mean reconstruct"),
    ],
)
def test_a_mistake_gets_one_line(cli, command, cause):
    cli("scan", "--size", 16, "--out", "run.h5")
    status, out, error = cli(*command.split())
    assert status != 0
    assert out == ""
    assert cause in error
    assert error.count("\n") == 1


def test_a_given_noise_level_sets_the_smoothing(cli):
    cli("scan", "--object", "box", "--size", "32", "--out", "box.h5")
    run = load_run("box.h5")
    noise = float(run.readings.std())
    cli("reconstruct", "box.h5", "--noise", f"{noise!r}".replace(".", ","), "--out", "told.npy")
    cli("reconstruct", "box.h5", "--out", "plain.npy")
    expected = reconstruct(run.patterns, run.readings, dark=run.dark, noise=noise)
    np.testing.assert_allclose(np.load("told.npy"), expected)
    assert np.load("told.npy").std() < 0.8 * np.load("plain.npy").std()
    status, _, message = cli("reconstruct", "box.h5", "--noise", "-1", "--out", "bad.npy")
    assert status and "--noise cannot be -1" in message


def test_the_plain_inverse_of_a_complete_scan_is_its_transform(cli):
    scene = np.random.default_rng(0).random((8, 8))
    np.savetxt("y.txt", (hadamard(64) + 1) / 2 @ scene.ravel())
    cli("import", "y.txt", "--patterns", "hadamard", "--size", "8", "--dark", "0", "--out", "y.h5")
    assert cli("reconstruct", "y.h5", "--method", "inverse", "--out", "y.npy")[0] == 0
    np.testing.assert_allclose(np.load("y.npy"), scene, atol=1e-6)

import sys
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from ghostbench.drivers.errors import InstrumentError
from ghostbench.drivers.projectors.alp import Alp, AlpSettings


@pytest.mark.parametrize("shape", [(768, 1024), (1080, 1920), (1050, 1400), (1600, 2560)])
def test_batches_play_in_order_in_either_data_format(rig, shape, capsys):
    bench = rig("alp")
    bench.emulator.shape = shape
    bench.start()
    for patterns in (bench.patterns(50), bench.patterns(50)[::-1], bench.patterns(3) / 3):
        assert bench.projector.load(patterns, 50e-6) == (len(patterns), pytest.approx(50e-6))
        assert bench.play() == bench.expected(patterns)
        assert bench.trains[0].width == pytest.approx(40e-6)
    assert bench.read(patterns[0]) == bench.expected(patterns[0])
    assert capsys.readouterr().out == ""


def test_batches_respect_the_boards_memory_and_speed(rig):
    bench = rig("alp")
    bench.emulator.memory = 20
    bench.start()
    assert bench.projector.batch_size((8, 12)) == 20
    assert bench.projector.load(bench.patterns(20), 1e-6)[1] == pytest.approx(44e-6)
    with pytest.raises(ValueError, match="1 to 20"):
        bench.projector.load(bench.patterns(21), 1e-3)
    with pytest.raises(ValueError, match="10 s at most"):
        bench.projector.load(bench.patterns(2), 11)


@pytest.mark.parametrize("after", range(32))
def test_a_fault_at_any_call_leaves_the_board_free_for_the_next_run(rig, after):
    bench = rig("alp")
    patterns = bench.patterns(3)
    bench.emulator.faults.inject("timeout", after=after)
    bench.start().projector.load(patterns, 1e-3)
    bench.emulator.faults.clear()
    assert bench.play() == bench.expected(patterns)
    bench.projector.close()

    bench.emulator.faults.inject("timeout", after=after, times=1000)
    with pytest.raises(InstrumentError):
        while bench.start():
            bench.projector.load(patterns, 1e-3)
    bench.projector.close()
    assert bench.emulator.faults.handles == 0


def test_a_board_in_use_is_named_and_left_to_its_owner(rig):
    bench = rig("alp").start()
    with pytest.raises(InstrumentError, match="held by another program"):
        Alp(AlpSettings(), bench.emulator.load).open()
    (pattern,) = bench.patterns(1)
    assert bench.read(pattern) == bench.expected(pattern)


def test_missing_software_gets_its_remedy(tmp_path, monkeypatch):
    with pytest.raises(InstrumentError, match="library cannot be loaded"):
        Alp(AlpSettings(library_folder=tmp_path)).open()
    monkeypatch.setitem(sys.modules, "ALP4", None)
    with pytest.raises(InstrumentError, match=r"pip install .*\[alp\]"):
        Alp(AlpSettings()).open()


def test_a_batch_on_the_board_is_sent_again_only_if_anything_changed(rig):
    bench, steps = rig("alp").start(), []
    patterns = bench.patterns(5)

    def is_uploaded(period=1e-3):
        steps.clear()
        assert bench.projector.load(patterns, period, None, lambda *s: steps.append(s))[1] == period
        assert bench.play() == bench.expected(patterns)
        return bool(steps)

    assert [is_uploaded(), is_uploaded(), is_uploaded(2e-3), is_uploaded()] == [1, 0, 1, 1]
    patterns[2] = 1 - patterns[2]
    assert is_uploaded()
    bench.read(patterns[0])
    assert is_uploaded()


def test_a_board_is_found_through_the_library_that_is_installed(rig, monkeypatch):
    with pytest.raises(InstrumentError, match="not in its usual place"):
        Alp.discover()
    emulator = rig("alp").emulator
    vendor_class, board = sys.modules["ALP4"].ALP4, emulator.load

    def construct(dmd, version, folder):
        if version != "4.4":
            raise OSError("no such library")
        vars(dmd).update(vars(board()))

    monkeypatch.setattr(vendor_class, "__init__", construct)
    assert Alp.discover() == [("ViALUX ALP-4.4", {"version": "4.4", "serial": 12345})]
    assert emulator.faults.handles == 0
    emulator.faults.inject("unplug")
    assert Alp.discover() == []


@pytest.mark.parametrize("folder", ["ALP-4.3 API", "ALP-4.3 high-speed API"])
def test_the_windows_library_is_found_under_either_folder_name(rig, monkeypatch, folder):
    import ALP4

    def load(path):
        if path != f"D:/ViALUX/{folder}/x64/alp4395.dll":
            raise FileNotFoundError(path)
        return emulator

    emulator = rig("alp").emulator
    registry = SimpleNamespace(
        HKEY_LOCAL_MACHINE=0,
        ConnectRegistry=lambda *_: 0,
        OpenKey=lambda _, name: nullcontext({r"SOFTWARE\ViALUX\ALP-4.3": name}[name]),
        QueryValueEx=lambda _, name: ({"Path": "D:/ViALUX"}[name], 1),
    )
    monkeypatch.setitem(sys.modules, "winreg", registry)
    monkeypatch.setattr(ALP4, "_winreg", registry, raising=False)
    monkeypatch.setattr(ALP4, "platform", SimpleNamespace(system=lambda: "Windows"))
    monkeypatch.setattr(ALP4.ct, "CDLL", load)
    board = Alp(AlpSettings())
    board.open()
    board.close()
    assert board.describe()["serial"] == 12345

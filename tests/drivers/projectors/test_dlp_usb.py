import sys
import types

import pytest

from ghostbench.drivers.errors import InstrumentError, ReadingFailed, retry
from ghostbench.drivers.links import usb_discovery
from ghostbench.drivers.projectors import dlpc900
from ghostbench.drivers.projectors.dlp_usb import CommandRefused, DlpLink, reports
from ghostbench.drivers.projectors.dlpc350 import BOARD


def listing(*entries):
    """A hid module that lists these (path, interface, usage page) and opens any of them."""
    opened = []
    device = types.SimpleNamespace(open_path=opened.append, close=lambda: None)
    keys = "path", "interface_number", "usage_page"
    listed = [dict(zip(keys, entry, strict=True)) for entry in entries]
    return types.SimpleNamespace(enumerate=lambda *_: listed, device=lambda: device, opened=opened)


@pytest.mark.parametrize("controller", ["dlpc350", "dlpc900"])
def test_framing_matches_the_wire_vectors(wire_vectors, controller):
    for vector in wire_vectors[controller]["commands"]:
        flags = int(vector["message"][:2], 16)
        written = reports(flags, 0, int(vector["command"], 16), bytes.fromhex(vector["data"]))
        assert [report.hex() for report in written] == vector["hid_writes"], vector["name"]


def test_absent_forbidden_and_wrongly_bound_boards_get_different_advice(rig, monkeypatch):
    emulator = rig("lightcrafter4500").emulator
    assert DlpLink(BOARD, emulator).discover() == [("LightCrafter 4500", {})]
    assert emulator.faults.handles == 0
    emulator.permitted = False
    with pytest.raises(InstrumentError, match="No permission"):
        DlpLink(BOARD, emulator).discover()

    monkeypatch.setattr("hid.enumerate", lambda *_: [])
    # Windows has no libusb of its own; the one that comes with ghostbench must be asked.
    bus = [types.SimpleNamespace(idVendor=0x0451, idProduct=0xC900)]
    monkeypatch.setattr(usb_discovery, "sys", types.SimpleNamespace(platform="win32"))
    monkeypatch.setitem(sys.modules, "libusb_package", types.SimpleNamespace(find=lambda **_: bus))
    assert DlpLink(BOARD).discover() == []
    with pytest.raises(InstrumentError, match="not plugged in"):
        DlpLink(BOARD).open(None)
    bus.append(types.SimpleNamespace(idVendor=0x0451, idProduct=0x6401))
    with pytest.raises(InstrumentError, match="wrong driver"):
        DlpLink(BOARD).open(None)


def test_the_unrelated_hid_package_is_named(monkeypatch):
    monkeypatch.delattr("hid.device")
    with pytest.raises(InstrumentError, match="pip uninstall hid"):
        DlpLink(BOARD).discover()


def test_one_of_several_boards_must_be_chosen():
    hid = listing((b"b", -1, 0xFF00), (b"keys", -1, 1), (b"a", 0, 0))
    link = DlpLink(BOARD, hid)
    with pytest.raises(InstrumentError, match="set board to a number from 1 to 2"):
        link.open(None)
    link.open(2)
    assert hid.opened == [b"b"]
    assert [found.settings for found in link.discover()] == [{"board": 1}, {"board": 2}]


@pytest.mark.parametrize(
    ("name", "board"), [("lightcrafter4500", BOARD), ("dlpc900", dlpc900.BOARD)]
)
def test_a_late_reply_is_not_taken_for_the_next_one(rig, name, board):
    emulator = rig(name).emulator
    link = DlpLink(board, emulator)
    link.open(None)
    power = link.read(0x0200)
    emulator.faults.inject("timeout")
    with pytest.raises(ReadingFailed, match="did not answer"):
        link.read(0x0205, 4)
    assert retry(lambda: link.read(0x0200)) == power
    with pytest.raises(ReadingFailed, match="garbled"):
        link.read(0x1A0A, size=2)
    with pytest.raises(CommandRefused, match="refused command 7777"):
        link.write(0x7777, 1)

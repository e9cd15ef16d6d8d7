import os
import socket
import sys
import threading
from unittest.mock import Mock

import numpy as np
import pytest

from ghostbench.drivers import InstrumentError, OverRange, ReadingFailed
from ghostbench.drivers.detectors.scpi import ScpiDetector, ScpiSettings
from ghostbench.drivers.detectors.serial_device import SerialDetector, SerialDetectorSettings
from ghostbench.drivers.emulators.multimeter import MultimeterEmulator
from ghostbench.drivers.emulators.serial_devices import SensorEmulator
from ghostbench.drivers.emulators.sr830 import Sr830Emulator
from ghostbench.drivers.links.text import parse_reading


def test_scpi_through_pyvisa_and_a_loopback_socket(lamp):
    meter = MultimeterEmulator(lamp, "SNAP? 1,2", field=2)

    def serve(server):
        with server.accept()[0] as connection, connection.makefile("rb") as lines:
            for line in lines:
                meter.write_raw(line)
                if b"?" in line:
                    connection.sendall(meter.read_raw())

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, args=[server], daemon=True).start()
        address = f"TCPIP::127.0.0.1::{server.getsockname()[1]}::SOCKET"
        setup = "*RST; *OPC?; OFLT 5"
        detector = ScpiDetector(
            ScpiSettings(address=address, query="SNAP? 1,2", field=2, setup=setup, timeout=60)
        )
        detector.open()
        assert detector.read() == pytest.approx(0.2)
        detector.close()
    assert meter.obeyed[2:] == ["*RST", "*OPC?", "OFLT 5"]


def test_a_socket_that_the_instrument_closes_ends_in_an_error(lamp):
    meter, closing = MultimeterEmulator(lamp), threading.Event()

    def serve(server):
        with server.accept()[0] as connection, connection.makefile("rb") as lines:
            while (line := lines.readline()) and not closing.is_set():
                meter.write_raw(line)
                connection.sendall(meter.read_raw())

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, args=[server], daemon=True).start()
        address = f"TCPIP::127.0.0.1::{server.getsockname()[1]}::SOCKET"
        detector = ScpiDetector(ScpiSettings(address=address))
        detector.open()
        closing.set()
        for _ in range(3):
            with pytest.raises(InstrumentError):
                detector.read()
        detector.close()


def test_an_interrupted_query_does_not_delay_later_readings(lamp, monkeypatch):
    detector = ScpiDetector.emulated(ScpiSettings(), lamp)
    detector.open()
    with monkeypatch.context() as patch:
        patch.setattr(detector.emulator, "read_raw", Mock(side_effect=KeyboardInterrupt))
        with pytest.raises(KeyboardInterrupt):
            detector.read()
    lamp.set_source(0.5)
    assert detector.read() == pytest.approx(0.1)


def test_an_inverted_sensor_that_falls_to_zero_is_over_range(lamp):
    settings = SerialDetectorSettings(port="COM3", inverted=True, full_scale=65_536)
    detector = SerialDetector.emulated(settings, lamp)
    detector.open()
    assert detector.read() == 5000 - 65_535
    detector.emulator.units_per_watt *= 20
    with pytest.raises(OverRange):
        detector.read()


def test_an_instrument_without_idn_or_device_clear_stays_in_step(lamp, monkeypatch):
    detector = ScpiDetector.emulated(ScpiSettings(), lamp)
    answer = detector.emulator.answer
    detector.emulator.has_device_clear = False
    monkeypatch.setattr(
        detector.emulator, "answer", lambda *line: None if "*IDN?" in line else answer(*line)
    )
    detector.open()
    detector.emulator.faults.inject("timeout")
    with pytest.raises(ReadingFailed):
        detector.read()
    lamp.set_source(0.5)
    assert detector.read() == pytest.approx(0.1)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no pseudo-terminals")
def test_serial_through_pyserial_and_a_pseudo_terminal_that_is_then_pulled(lamp):
    sensor = SensorEmulator(lamp)
    device, port = os.openpty()
    pulled = threading.Event()

    def serve():
        while (data := os.read(device, 64)) and not pulled.is_set():
            sensor.write(data)
            os.write(device, sensor.read_until(b"\n", 64).replace(b"\n", b"\r\n"))
        os.close(device)

    threading.Thread(target=serve, daemon=True).start()
    settings = SerialDetectorSettings(port=os.ttyname(port), boot_time=0, timeout=60)
    detector = SerialDetector(settings)
    detector.open()
    assert detector.read() == 5000
    pulled.set()
    for _ in range(2):
        with pytest.raises(InstrumentError, match="plug it back in"):
            detector.read()
    detector.close()
    os.close(port)


def test_a_device_that_sends_unasked_gives_whole_fresh_lines(lamp):
    detector = SerialDetector.emulated(SerialDetectorSettings(query="", line_ending="CR"), lamp)
    detector.open()
    lamp.set_source(0.25)
    assert detector.read() == 1250


def test_answers_are_averaged_over_the_integration_time(lamp):
    detector = SerialDetector.emulated(SerialDetectorSettings(), lamp)
    detector.open()
    assert detector.set_integration(0.001) == pytest.approx(0.01)
    detector.set_integration(0.1)
    start = lamp.clock.now()
    assert (detector.read(), lamp.clock.now() - start) == (5000, pytest.approx(0.1))


def test_full_scale_and_inverted_sensors(lamp):
    settings = SerialDetectorSettings(full_scale=65_535, inverted=True)
    detector = SerialDetector.emulated(settings, lamp)
    detector.open()
    assert detector.read() == 5000 - 65_535
    lamp.set_source(0)
    with pytest.raises(OverRange):
        detector.read()


@pytest.mark.parametrize(
    ("reply", "error"),
    [
        ("9.9E37", OverRange),
        ("-9.9E+37", OverRange),
        ("inf", OverRange),
        ("9.91E37", ReadingFailed),
        ("nan", ReadingFailed),
        ("", ReadingFailed),
        ("1,5", ReadingFailed),
    ],
)
def test_what_is_not_a_reading(reply, error):
    with pytest.raises(ReadingFailed) as caught:
        parse_reading(reply, "It")
    assert type(caught.value) is error


@pytest.mark.parametrize("text", ["READ?\n*RST", "READ?\n", "µ?"])
def test_a_command_is_one_ascii_line(text):
    with pytest.raises(ValueError, match="not one line of plain ASCII"):
        ScpiSettings(query=text)


def test_a_port_or_an_address_that_does_not_exist(tmp_path):
    with pytest.raises(InstrumentError, match="Nothing is plugged in"):
        SerialDetector(SerialDetectorSettings(port=str(tmp_path / "tty"))).open()
    with pytest.raises(InstrumentError, match="Cannot open nonsense"):
        ScpiDetector(ScpiSettings(address="nonsense")).open()


def test_the_answer_behind_a_stray_line_is_not_taken_for_the_next(lamp, monkeypatch):
    detector = SerialDetector.emulated(SerialDetectorSettings(), lamp)
    detector.open()
    detector.emulator.faults.inject("timeout")
    with monkeypatch.context() as patch, pytest.raises(ReadingFailed, match="Sensor ready"):
        patch.setattr(detector.emulator, "read_until", lambda *_: b"Sensor ready\n")
        detector.read()
    lamp.set_source(0.5)
    assert detector.read() == 2500


def test_set_up_commands_may_ask_for_the_identity(lamp):
    detector = ScpiDetector.emulated(ScpiSettings(setup="*idn?; *RST"), lamp)
    detector.open()
    assert detector.read() == pytest.approx(0.2)


def set_up(lamp, setup):
    detector = ScpiDetector.emulated(ScpiSettings(setup=setup), lamp)
    detector.emulator.headers = [
        "SENSe:AVERage",
        "SENSe:CORRection:WAVelength",
        "SENSe:CORRection:LOSS",
        "CONFigure:VOLTage:DC",
        "VOLTage:DC:NPLC",
        "DISPlay:TEXT",
    ]
    detector.open()
    assert detector.read() == pytest.approx(0.2)
    return detector.emulator.obeyed[2:]


@pytest.mark.parametrize(
    ("setup", "obeyed"),
    [
        (
            "SENS:AVER 3;CORR:WAV 850;*CLS;LOSS 0",
            ["SENS:AVER 3", "SENS:CORR:WAV 850", "*CLS", "SENS:CORR:LOSS 0"],
        ),
        ("CONF:VOLT:DC 10; VOLT:DC:NPLC 1", ["CONF:VOLT:DC 10", "VOLT:DC:NPLC 1"]),
        ('DISP:TEXT "a;b?";:SENS:AVER 1;', ['DISP:TEXT "a;b?"', ":SENS:AVER 1"]),
    ],
)
def test_set_up_headers_may_be_relative_or_whole(lamp, setup, obeyed):
    assert set_up(lamp, setup) == obeyed


@pytest.mark.parametrize("setup", ["SENS:AVRG 3", "SENS:AVER 3;:CORR:WAV 850", "VOLT:RANGE?"])
def test_a_refused_set_up_command_is_named(lamp, setup):
    with pytest.raises(InstrumentError, match=r"refused the set-up command .*Undefined header"):
        set_up(lamp, setup)


def test_an_instrument_without_an_error_queue_is_set_up_and_gives_two_numbers(lamp):
    lock_in = Sr830Emulator(lamp)
    lock_in.answer("OUTX", "1")
    lock_in.phase = 90
    settings = ScpiSettings(query="SNAP? 1,2", setup="OFLT 6; OFSL 1", names="X, Y")
    detector = ScpiDetector(settings, lock_in.connect, lamp.clock)
    detector.open()
    assert {"OFLT 6", "OFSL 1"} <= set(lock_in.received)
    assert detector.read() == pytest.approx([0, 0.02])


@pytest.mark.parametrize("line", ["10,1023,30", "10, 1023, 30", "10\t1023\t30", "10; 1023;30"])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_line_of_several_numbers_clips_in_one_channel_only(lamp, line, sign):
    settings = SerialDetectorSettings(names="red, green, blue", full_scale=1023, inverted=sign < 0)
    detector = SerialDetector.emulated(settings, lamp)
    detector.emulator.answer = lambda _: line
    detector.open()
    assert detector.read().tolist() == [10 * sign, np.inf, 30 * sign]


@pytest.mark.parametrize(("names", "line"), [("", "1,5"), ("a, b", "7"), ("a, b", "1,5 2,5")])
def test_a_line_with_another_count_of_numbers_is_no_reading(lamp, names, line):
    detector = SerialDetector.emulated(SerialDetectorSettings(names=names), lamp)
    detector.emulator.answer = lambda _: line
    with pytest.raises(InstrumentError, match="a name for each number"):
        detector.open()

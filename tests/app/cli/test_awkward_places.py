import subprocess
import sys

from ghostbench.storage import load_run

SMALL = ("--size", 8, "--count", 20)


def test_spaces_accents_and_decimal_commas(cli, tmp_path):
    folder = tmp_path / "Müller's Daten [é] 100%"
    run = folder / "läuf 1.h5"
    assert cli("scan", "--size", 8, "--ratio", "0,25", "--out", run)[0] == 0
    assert len(load_run(run).readings) == 16
    assert cli("reconstruct", run, "--smoothing", "0,5", "--out", folder / "bïld.tif")[0] == 0
    assert cli("export", run, "--out", folder / "é x.mat")[0] == 0


def test_a_home_that_cannot_be_written_stops_only_what_goes_there(cli, tmp_path, monkeypatch):
    run = tmp_path / "run.h5"
    # Nobody can write below a file, not even root.
    monkeypatch.setenv("GHOSTBENCH_HOME", str(run / "home"))
    assert cli("scan", *SMALL, "--out", run)[0] == 0
    assert cli("scan", "--resume", run, "--count", 30)[0] == 0
    status, _, message = cli("scan", *SMALL)
    assert status == 1
    assert "Cannot write" in message


def test_a_second_copy_cannot_write_a_run_that_is_being_scanned(cli, tmp_path):
    run = tmp_path / "run.h5"
    cli("scan", *SMALL, "--out", run)
    code = (
        "import sys; from ghostbench.storage.recorder import Recorder;"
        "held = Recorder.reopen(sys.argv[1]); print(flush=True); input()"
    )
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", code, run], stdin=pipe, stdout=pipe) as first:
        assert first.stdout.readline()
        refusals = [
            cli("scan", "--resume", run, "--count", 30),
            cli("scan", *SMALL, "--out", run, "--force"),
        ]
        first.kill()
    assert all(status == 1 and "run.h5" in message for status, _, message in refusals)
    assert cli("scan", "--resume", run, "--count", 30)[0] == 0

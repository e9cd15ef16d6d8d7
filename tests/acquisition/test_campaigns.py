import json
import shutil
import sys
from concurrent.futures import CancelledError

import numpy as np
import pytest

from ghostbench.acquisition import ScanPlan, Station
from ghostbench.acquisition.campaigns.campaign import Campaign
from ghostbench.acquisition.campaigns.settings import CampaignSettings
from ghostbench.acquisition.campaigns.simulating import simulate
from ghostbench.acquisition.campaigns.takes import Take
from ghostbench.app.workflows.outlook import outlook
from ghostbench.drivers.bench import BenchConfig, Choice
from ghostbench.storage import Recorder
from ghostbench.storage.datasets import open_dataset

PLAN = ScanPlan(size=(8, 8), count=16)


def begun(folder, **settings):
    campaign = Campaign.new(folder, CampaignSettings(**settings), PLAN, BenchConfig())
    campaign.save()
    return campaign


def test_a_resumed_simulation_gives_what_one_go_would_have(tmp_path, monkeypatch):
    def cancel(done, total):
        if done >= 20:
            raise CancelledError

    monkeypatch.setattr("ghostbench.acquisition.campaigns.simulating._SAMPLES_PER_FILE", 20)
    simulate(begun(tmp_path / "whole", samples=50))
    with pytest.raises(CancelledError):
        simulate(begun(tmp_path / "broken", samples=50), cancel)
    resumed = Campaign.open(tmp_path / "broken")
    assert outlook(resumed, BenchConfig()).startswith("30 of 50 simulated objects will take")
    simulate(resumed)
    assert outlook(resumed, BenchConfig()) == "Nothing is left to measure."
    for part in resumed.finished().values():
        with open_dataset(part) as got, open_dataset(tmp_path / "whole" / part.name) as wanted:
            np.testing.assert_array_equal(got.read("readings"), wanted.read("readings"))
            ideal = got.patterns.forward(got.read("truth"))
            assert np.corrcoef(ideal.ravel(), got.read("readings").ravel())[0, 1] > 0.99


def test_a_rehearsal_cannot_be_continued_on_a_real_bench(tmp_path):
    real = BenchConfig(projector=Choice(driver="screen"), detector=Choice(driver="thorlabs-pm"))
    with pytest.raises(ValueError, match="is simulated and the present one is real"):
        begun(tmp_path, kind="virtual").check_bench(real)


def test_a_newer_or_damaged_campaign_is_refused_by_name(tmp_path):
    manifest = begun(tmp_path).folder / "campaign.json"
    stored = json.loads(manifest.read_text())
    for text, cause in (
        (json.dumps(stored | {"format_version": 2}), "has campaign format 2"),
        (json.dumps(stored | {"plan": 3}), "is damaged"),
        (json.dumps(stored)[:50], "is damaged"),
    ):
        manifest.write_text(text)
        with pytest.raises(ValueError, match=rf"campaign\.json {cause}"):
            Campaign.open(tmp_path)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows locks open files in place")
@pytest.mark.parametrize("lost", ["takes", "."])
def test_a_take_whose_folder_is_lost_is_kept_or_named(tmp_path, monkeypatch, private_home, lost):
    def append_and_unplug(recorder, rows):
        append(recorder, rows)
        if 8 in rows["pattern"]:
            shutil.rmtree(campaign.folder / lost)

    campaign, append = begun(tmp_path / "set", kind="real", labels=["box"]), Recorder.append
    monkeypatch.setattr(Recorder, "append", append_and_unplug)
    with Station() as station:
        take = Take(campaign, 0, station)
        rescued = station.submit(take.scans[0].run).result().path
    assert rescued.parent == private_home / "runs"
    if lost == "takes":
        assert take.keep().path == campaign.finished()[0]
    else:
        with pytest.raises(OSError, match=f"is gone.* is in .*{rescued.name}"):
            take.keep()


def test_a_campaign_that_names_no_family_was_begun_with_white_patterns(tmp_path):
    plan = ScanPlan(patterns="white", size=(8, 8), count=20)
    Campaign.new(tmp_path, CampaignSettings(), plan, BenchConfig()).save()
    stored = json.loads((tmp_path / "campaign.json").read_text())
    del stored["plan"]["patterns"]
    (tmp_path / "campaign.json").write_text(json.dumps(stored))
    assert Campaign.open(tmp_path).patterns.family == "white"

import pytest

from ghostbench.storage import load_run


@pytest.fixture
def start(window, tmp_path, click):
    def start_with(fault):
        path = tmp_path / "bench.toml"
        path.write_text(
            '[projector]\ndriver = "simulated"\n[detector]\ndriver = "simulated"\n'
            f"[simulation]\nrate = 20000\n{fault}\n"
        )
        assert window.workspace.use_bench(path)
        window.views.network_method.choose(None)
        window.plan_panel.form.enter(patterns="white", size=(16, 16), ratio=1)
        click(window.controls.start_button)

    return start_with


def test_a_freeze_pauses_the_scan_and_resume_retakes(window, start, wait, click, finish):
    start("frozen = 1")
    wait(window.question.isVisible)
    assert "frozen" in window.question.label.text()
    click(window.question.buttons["Resume"])
    run = finish()
    assert (run.status, set(run.counts)) == ("complete", {1})


def test_one_click_replaces_spoiled_readings(window, start, wait, click, finish):
    start("blocked = 0.02\nfault_at = 0.4")
    first = finish()
    wait(window.retake.isVisible)
    assert window.retake.text() == "Retake 6 spoiled readings"
    click(window.retake)
    wait(lambda: len(window.workspace.run.raw) > len(first.raw))
    finish()
    wait(lambda: window.views.quality.watcher.is_current)
    readings = load_run(first.path).readings
    assert readings.min() > 0.5 * readings.mean()
    assert window.retake.isHidden()


def test_only_a_sound_run_is_told_what_limits_it(window, start, wait, finish):
    advice = window.views.quality.advice.label
    start("noise = 0.002")
    wait(advice.isVisible)
    assert "would gain about" in advice.text()
    start("bright_outliers = 0.05")
    wait(window.retake.isVisible)
    assert advice.isHidden()

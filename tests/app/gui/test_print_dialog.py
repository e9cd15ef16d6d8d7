import pypdfium2

from ghostbench.acquisition import preset_named
from ghostbench.app.gui.print_dialog import PrintDialog


def test_the_presets_target_is_saved_once_its_size_is_known(
    qtbot, workspace, wait, pick_file, tmp_path
):
    qtbot.addWidget(dialog := PrintDialog(workspace))
    workspace.use_preset(preset_named("digits-0.8"))
    pick_file(tmp_path / "three")

    def save():
        dialog.save_button.click()
        wait(lambda: not dialog.task.busy)

    save()
    assert "width" in dialog.task.problem.text() and not dialog.open_button.isEnabled()

    dialog.form.enter(width=49)
    save()
    assert dialog.open_button.isEnabled()
    with pypdfium2.PdfDocument((tmp_path / "three.pdf").read_bytes()) as pdf:
        text = pdf[0].get_textpage().get_text_range()
    assert "block_3" in text and "49 × 27 mm" in text

    save()
    assert "already exists" in dialog.task.problem.text()

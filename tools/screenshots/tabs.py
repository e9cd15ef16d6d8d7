"""A scan with spectra, and the Runs and Train tabs."""

from .user import User, click, new_user, pick, wait_for


def spectra(user: User) -> None:
    pick(user.window.plan_panel.preset, "Spectra")
    user.scan()
    user.photograph("spectra")
    pick(user.window.plan_panel.preset, "Standard")


def runs_tab(user: User) -> None:
    for title in ("Letters", "Phantom", "Camera"):
        pick(user.window.plan_panel.object, title)
        user.scan()
    user.go_to("Runs")
    browser = user.window.browser
    wait_for(lambda: browser.runs.shown)
    browser.table.selectRow(1)
    user.photograph("runs-tab")


def train_tab(user: User) -> None:
    user.go_to("Train")
    panel = user.window.training
    panel.form.enter(network="decoder", fine_tune=False)
    panel.form.enter(patterns="pink", size=(32, 32), count=128, steps=300, objects=1000)
    click(panel, "Train")
    wait_for(lambda: not panel.running)
    user.photograph("train-tab")


if __name__ == "__main__":
    with new_user() as user:
        for step in (spectra, runs_tab, train_tab):
            step(user)

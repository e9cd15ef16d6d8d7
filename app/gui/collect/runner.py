"""Takes a campaign's scans through the workspace, so that the window shows each of them live."""

from PySide6.QtCore import QObject, Signal

from ....acquisition import Scan
from ....acquisition.campaigns.campaign import Campaign
from ....acquisition.campaigns.takes import Take
from ....common.errors import explain
from ....storage import Run
from ..widgets import in_background
from ..workspace import Workspace


class Runner(QObject):
    """Real objects are measured one for each `measure`; virtual ones follow by themselves."""

    changed = Signal()

    def __init__(self, workspace: Workspace, campaign: Campaign, parent: QObject) -> None:
        super().__init__(parent)
        self.campaign = campaign
        self.finished = set(campaign.finished())
        self.waiting = campaign.waiting()
        self.current: int | None = None
        """The object that is being measured."""
        self.previous: int | None = None
        """The object that was last measured or skipped."""
        self.problem = ""
        self._workspace = workspace
        self._take: Take | None = None
        self._scan: Scan | None = None
        self._stopping = False
        workspace.scan_changed.connect(self._scan_changed)

    def measure(self, index: int | None = None) -> None:
        """Measure the object at `index`, or by default the next one that is waiting."""
        if self.current is not None or (index is None and not self.waiting):
            return
        self.current = index = self.waiting[0] if index is None else index
        self.problem, self._stopping = "", False
        campaign, station = self.campaign, self._workspace.station

        def prepare() -> Take:
            campaign.check_bench(station.config)
            return Take(campaign, index, station, attended=True, agreed=["range"])

        in_background(self, prepare, self._begin, self._fail)
        self.changed.emit()

    def skip(self) -> None:
        if self.current is not None or not self.waiting:
            return
        try:
            self.campaign.skip(self.waiting[0])
            self.previous, self.problem = self.waiting.pop(0), ""
        except OSError as error:
            self.problem = explain(error)
        self.changed.emit()

    def stop(self) -> None:
        self._stopping = True
        if self._scan:
            self._scan.stop()

    def _begin(self, take: Take) -> None:
        self._take = take
        self._start(take.scans[0])

    def _start(self, scan: Scan) -> None:
        if self._stopping:
            self._become_idle()
        elif self._workspace.scan:
            self._become_idle("Another scan is under way; wait for it or stop it.")
        else:
            self._scan = scan
            self._workspace.start_scan(scan)

    def _scan_changed(self) -> None:
        scan, take = self._scan, self._take
        if scan is None or take is None or self._workspace.scan is scan:
            return
        self._scan = None
        if scan.progress.state != "complete":
            failed = scan.progress.state != "stopped"
            problem = scan.progress.message or "The bench did not answer."
            self._become_idle(problem if failed else "")
        elif scan is not take.scans[-1]:
            self._start(take.scans[take.scans.index(scan) + 1])
        else:
            in_background(self, take.keep, self._kept, self._fail)

    def _kept(self, run: Run) -> None:
        assert self.current is not None
        self.previous = self.current
        self.finished.add(self.current)
        if self.current in self.waiting:
            self.waiting.remove(self.current)
        if not self._workspace.scan:
            self._workspace.show_run(run)
        self._workspace.runs_changed.emit()
        if self.campaign.settings.kind == "virtual" and self.waiting and not self._stopping:
            self.current = None
            self.measure()
        else:
            self._become_idle()

    def _fail(self, error: BaseException) -> None:
        self._become_idle(explain(error))

    def _become_idle(self, problem: str = "") -> None:
        self.current, self._take, self.problem = None, None, problem
        # A take may have changed the simulated object.
        self._workspace.use_object(self._workspace.object_name)
        self.changed.emit()

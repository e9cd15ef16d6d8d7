"""What the panes share: their zoom and, on request, their colour scale."""

from collections.abc import Sequence
from dataclasses import replace

from ..widgets import ImageView


def link_zoom(views: Sequence[ImageView]) -> None:
    """pyqtgraph's own link lines views up on screen, which suits only panes of one size."""
    for view in views:
        for other in views:
            if other is not view:
                view.canvas.zoomed.connect(other.canvas.set_zoom)


class SharedScale:
    """While it is on, the `follower` takes the `leader`'s display, if both are in one unit."""

    def __init__(self, leader: ImageView, follower: ImageView) -> None:
        self._leader, self._follower = leader, follower
        self.is_on = False
        for view in (leader, follower):
            view.drawn.connect(self._follow)
        follower.adjusting.connect(self._pass_on)

    def switch(self, on: bool) -> None:
        self.is_on = on
        self._follower.set_display(replace(self._follower.display, limits=None))
        self._follow()

    @property
    def _applies(self) -> bool:
        return self.is_on and self._leader.is_like(self._follower)

    def _follow(self) -> None:
        if self._applies:
            self._follower.is_locked = self._leader.is_locked
            self._follower.set_display(replace(self._leader.display, limits=self._leader.limits))

    def _pass_on(self, changes: dict[str, object]) -> None:
        if self._applies:
            self._leader.is_locked = self._follower.is_locked
            self._leader.adjust(**changes)

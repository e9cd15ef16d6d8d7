"""The pattern window's process: requests come on standard input, replies go to standard output."""

import os
import signal
import sys
import threading

from PySide6.QtGui import QGuiApplication
from wakepy import keep

from .server import Server


def main() -> None:
    # These reach this process too, but the parent must put the light out before the window goes.
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.SIG_IGN)
    # Graphics drivers print to standard output, so replies get a descriptor of their own.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    # On Windows a library that is loading inspects standard input, and would wait for ever
    # behind the thread that reads requests from it. The graphics driver is loaded that late.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    application = QGuiApplication(sys.argv)
    application.setQuitOnLastWindowClosed(False)
    server = Server(application, replies)
    threading.Thread(target=server.listen, args=[requests], daemon=True).start()
    if application.platformName() == "offscreen":
        application.exec()
    else:
        with keep.presenting(on_fail="pass"):
            application.exec()


if __name__ == "__main__":
    main()

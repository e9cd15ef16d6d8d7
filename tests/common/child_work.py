"""What the tests of `Child` run; a child process cannot import a test file."""

import os
import threading
import time

from ghostbench.common.errors import SettingError


class Notebook(list):
    def write(self, line):
        self.append(line)
        return list(self)

    def read_out(self, listener):
        for line in self:
            listener(line)

    def refuse(self):
        raise SettingError("Raise {count}.")

    def fail_awkwardly(self):
        class Awkward(Exception):
            pass

        raise Awkward("no pickle")

    def count_for_ever(self, progress):
        try:
            while True:
                progress(1, 2)
                time.sleep(0.01)
        finally:
            self.append("cleaned up")

    def hang(self, progress=lambda *_: None):
        progress(1, 2)
        threading.Event().wait()

    def crash(self):
        os._exit(3)

"""The parts that every panel and dialog is built from."""

from .background import TaskBar, in_background, when_done
from .form import SettingsForm
from .image_view import ImageView
from .option_names import without_options
from .plots import ACCENT, WARNING, make_plot
from .text import button, format_quantity, plain_label

__all__ = [
    "ACCENT",
    "WARNING",
    "ImageView",
    "SettingsForm",
    "TaskBar",
    "button",
    "format_quantity",
    "in_background",
    "make_plot",
    "plain_label",
    "when_done",
    "without_options",
]

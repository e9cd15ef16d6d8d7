"""The parts that every panel and dialog is built from."""

# ruff: noqa: F401
from .background import TaskBar, in_background, when_done
from .colours import ACCENT, AMBER, GOOD, INK, WARNING
from .editors import compact_combo
from .form import SettingsForm
from .headings import PAPERS, Heading, add_heading, papers_last
from .image_view import ImageView
from .newest import Newest
from .picture_menu import PictureMenu
from .placing import column, resize_within_screen, row, scrolling
from .plots import make_plot, set_unit, show_axes
from .save_dialog import SaveTarget, ask_where_to_save
from .text import button, make_prominent, plain_label, reveal, show_text

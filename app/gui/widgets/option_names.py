"""Messages name command-line options; in the window those are rows of a form."""

import re

from ....common.messages import worded
from ....common.settings import Settings

_ASIDE = re.compile(r" \(--[a-z][^)]*\)| or use --force")
_TRAIN_COMMAND = re.compile(r"with `ghostbench train [^`]*`")
_OPTION = re.compile(r"(?<!\S)(give )?--([a-z][a-z-]*)")


def without_options(message: str, form: type[Settings] = Settings) -> str:
    """Drops the options named in passing, and calls the others by their titles in `form`."""

    def title(option: re.Match[str]) -> str:
        field = form.model_fields.get(option[2].replace("-", "_"))
        return f"{'set ' if option[1] else ''}“{field.title}”" if field else option[0]

    def name(setting: str, value: str) -> str:
        field = form.model_fields.get(setting)
        return f"“{field.title if field else setting.replace('_', ' ')}” {value}".rstrip()

    message = worded(message, name, window=True)
    message = _TRAIN_COMMAND.sub("in the Train tab", message)
    return _OPTION.sub(title, _ASIDE.sub("", message))

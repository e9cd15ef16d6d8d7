import copy
import json
import pickle

import pytest
from pydantic import model_validator

from ghostbench.common.errors import SettingError, explain
from ghostbench.common.messages import Message, for_command, for_window
from ghostbench.common.settings import Settings, setting


class Form(Settings):
    header_rows: int = setting(0, "Rows above", "")


def test_each_front_end_names_the_settings_in_its_own_way():
    message = Message("Set {header_rows:{n}}[ or use {force}], or [type it|click].", n=2)
    assert message == "Set `header_rows=2` or use `force`, or type it."
    assert for_command(message) == "Set --header-rows 2 or use --force, or type it."
    assert for_window(message, Form) == "Set “Rows above” = 2, or click."
    assert for_window(message) == "Set “header rows” = 2, or click."


@pytest.mark.parametrize("name", ["{count}.csv", "a[1|2].csv", "--size {", "}{0!r}"])
def test_users_text_stays_text(name):
    error = SettingError("{file} lacks {key:{file}}.", file=name)
    for copied in (error, pickle.loads(pickle.dumps(error)), copy.deepcopy(error)):
        assert copied.settings == ("key",)
        assert for_command(explain(copied)) == f"{name} lacks --key {name}."
    assert for_command(name + Message(" {size} ") + name) == f"{name} --size {name}"


def test_messages_nest_and_join():
    remedies = Message(" or ").join([Message("{count}"), "{wait}", Message("{ratio:0.5}")])
    message = Message("{share:.0%} of {name!r}: {remedies}", share=0.5, name="a", remedies=remedies)
    assert for_command(message) == "50% of 'a': --count or {wait} or --ratio 0.5"
    assert json.loads(json.dumps(message)) == message


def test_a_check_of_settings_keeps_its_message():
    class Plan(Settings):
        @model_validator(mode="after")
        def _check(self):
            raise SettingError("Raise {count}.")

    with pytest.raises(SettingError) as raised:
        Plan()
    assert for_command(explain(raised.value)) == "Raise --count."

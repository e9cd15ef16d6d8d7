"""Settings that are declared once; forms, options, bench files and run files follow from them."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError


def setting(
    default: Any,
    title: str,
    help: str,
    *,
    unit: str = "",
    advanced: bool = False,
    empty: str = "automatic",
    **limits: Any,
) -> Any:
    """Declare a field of a `Settings` class. `limits` are pydantic's: ge, gt, le, max_length...

    `unit` is an SI base unit where one exists, so that forms can add prefixes. An `advanced`
    setting is folded away. `empty` is what a form calls the value None.
    """
    extra: dict[str, Any] = {"unit": unit, "advanced": advanced, "empty": empty}
    return Field(default, title=title, description=help, json_schema_extra=extra, **limits)


class Settings(BaseModel):
    """Frozen, checked data. A bad value raises a one-sentence ValueError that names the setting."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise _first_problem(error, type(self)) from None

    @classmethod
    def unit_of(cls, name: str) -> str:
        """The unit that the setting `name` was declared with, or ""."""
        extra = getattr(cls.model_fields.get(name), "json_schema_extra", None) or {}
        return extra.get("unit", "")

    def replace(self, **changes: Any) -> Self:
        """A checked copy with some settings changed."""
        given = {name: getattr(self, name) for name in self.model_fields_set}
        return type(self)(**given | changes)


def _first_problem(error: ValidationError, settings: type[Settings]) -> ValueError:
    problem = error.errors()[0]
    name = next(iter(problem["loc"]), "")
    if problem["type"] == "value_error":
        return problem.get("ctx", {})["error"]
    if problem["type"] == "extra_forbidden":
        choices = ", ".join(settings.model_fields)
        return ValueError(f"There is no setting {name!r}; choose from {choices}.")
    if problem["type"] == "missing":
        return ValueError(f"The setting {name!r} is required.")
    reason = problem["msg"].replace("Input", "it", 1)
    return ValueError(f"{name} cannot be {problem['input']!r}: {reason}.")

"""Typed settings that coerce strings and reject unknown keys."""

from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from itemix.errors import InputError

Share = Annotated[float, Field(gt=0, lt=1)]
Correlation = Annotated[float, Field(ge=-1, le=1)]


class Strict(BaseModel):
    """Immutable settings that reject unknown keys and non-finite numbers."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


Settings = TypeVar("Settings", bound=Strict)


def validate_options(settings_class: type[Settings], values: Mapping[str, Any]) -> Settings:
    """Return values as a settings_class. Raise InputError with a line for each invalid key."""
    try:
        return settings_class.model_validate(values)
    except ValidationError as error:
        lines = []
        for detail in error.errors():
            reason = "unknown key" if detail["type"] == "extra_forbidden" else detail["msg"]
            key = ".".join(map(str, detail["loc"]))
            reason = reason.removeprefix("Value error, ")
            lines.append(f"{key}: {reason}" if key else reason)
        raise InputError("\n".join(lines)) from None

"""Models that refuse what they do not know, and name the nearest thing that they do."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from anchorscreen.errors import InputError, nearest

Item = TypeVar("Item")
Many = Annotated[
    list[Item], BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])
]
"""A list, for which one bare value may stand."""

FilePath = Annotated[
    str,
    BeforeValidator(lambda value: value.__fspath__() if hasattr(value, "__fspath__") else value),
]


class Strict(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        defer_build=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown(cls, values: Any) -> Any:
        for key in values if isinstance(values, Mapping) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown setting {key!r}. {cls.hint(key)}")
        return values

    @classmethod
    def hint(cls, key: str) -> str:
        return nearest(key, cls.model_fields)

    @classmethod
    def checked(cls, values: Mapping[str, Any]) -> Self:
        """The model, or an InputError about the first thing wrong."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise InputError(_explain(error.errors()[0])) from None


def _explain(error: Mapping[str, Any]) -> str:
    where = ".".join(key for key in map(str, error["loc"]) if re.fullmatch(r"[^\W\d][\w -]*", key))
    if error["type"] == "value_error":
        what = str(error["ctx"]["error"])
    elif error["type"] == "literal_error":
        choices = re.split(", | or ", error["ctx"]["expected"].replace("'", ""))
        what = f"{error['input']!r} is not valid. {nearest(error['input'], choices)}"
    else:
        given = repr(error["input"])
        given = f"a {type(error['input']).__name__}" if "\n" in given else given
        what = f"{given} is not valid. {error['msg']}."
    return f"{where}: {what}" if where else what

"""Finds a user's own class from its `module:Class` name."""

import pkgutil
import re
from typing import Annotated, TypeVar

from pydantic import AfterValidator

_Base = TypeVar("_Base")


def _checked(name: str) -> str:
    # Importing a `__main__` would run a program.
    if not re.fullmatch(r"[^\W\d]\w*(\.[^\W\d]\w*)*:[^\W\d]\w*", name) or "__main__" in name:
        raise ValueError("should be a module and a class, such as my_module:MyClass")
    return name


ClassName = Annotated[str, AfterValidator(_checked)]


def load_class(name: str, base: type[_Base]) -> type[_Base]:
    """Names also arrive in policy files and on the wire, so only a subclass of `base` is ever called."""
    module = name.partition(":")[0]
    try:
        found = pkgutil.resolve_name(name)
    except ModuleNotFoundError as error:
        advice = "install it, or put its folder on PYTHONPATH"
        if module.endswith(".py"):
            advice = "name the module without .py"
        raise ValueError(f"cannot load {name}: {error}; {advice}") from error
    except Exception as error:  # The user's module may raise anything.
        raise ValueError(f"cannot load {name}: {type(error).__name__}: {error}") from error
    if not (isinstance(found, type) and issubclass(found, base)):
        raise ValueError(f"{name} must be a subclass of {base.__module__}.{base.__name__}")
    return found

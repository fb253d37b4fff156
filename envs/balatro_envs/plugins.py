"""Finds a user's own class from its `module:Class` name."""

import importlib
import os
import pkgutil
import re
import sys
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import AfterValidator

# Folders with users' modules. Child processes inherit the list, whatever their own working folder is.
FOLDERS_VARIABLE = "BALATRO_RL_MODULES"
_Base = TypeVar("_Base")


def is_class_name(text: str) -> bool:
    # Importing a `__main__` would run a program.
    return bool(re.fullmatch(r"[^\W\d]\w*(\.[^\W\d]\w*)*:[^\W\d]\w*", text)) and "__main__" not in text


def _checked(name: str) -> str:
    if not is_class_name(name):
        raise ValueError("should be a module and a class, such as my_module:MyClass")
    return name


ClassName = Annotated[str, AfterValidator(_checked)]


def search_folder(folder: Path) -> None:
    """From now on, users' modules are sought in `folder` too, by this process and those that it starts."""
    os.environ[FOLDERS_VARIABLE] = os.pathsep.join(dict.fromkeys([*_added(), str(folder.absolute())]))


def _added() -> list[str]:
    return [folder for folder in os.environ.get(FOLDERS_VARIABLE, "").split(os.pathsep) if folder]


def own_source(name: str) -> Path | None:
    """The file or package that holds a class, if it is in an added folder or in the working folder."""
    importlib.invalidate_caches()  # The file may have been written a moment ago.
    spec = PathFinder.find_spec(_top_module(name), [*_added(), str(Path.cwd())])
    return None if spec is None else Path(next(iter(spec.submodule_search_locations or ()), str(spec.origin)))


def load_class(name: str, base: type[_Base]) -> type[_Base]:
    """Names also arrive in policy files and on the wire, so only a subclass of `base` is ever called."""
    module, top = name.partition(":")[0], _top_module(name)
    source = own_source(name)
    # The folder goes last, and only when needed, so that a user's file never hides an installed package.
    if source and top not in sys.modules and not find_spec(top):
        sys.path.append(str(source.parent))
    if source and str(source.parent) in sys.path:
        search_folder(source.parent)
    try:
        found = pkgutil.resolve_name(name)
    except (Exception, SystemExit) as error:  # The user's module may raise anything.
        cause = f"{type(error).__name__}: {error}"
        origin = getattr(sys.modules.get(top), "__file__", None)
        if module.endswith(".py"):
            cause = "name the module without .py"
        elif isinstance(error, ModuleNotFoundError) and error.name == top:
            cause = f"there is no {top}.py in the working folder; install it, or put its folder on PYTHONPATH"
        elif source and origin and not Path(origin).resolve().is_relative_to(source.resolve()):
            cause = f"Python already has a module {top}, at {origin}; rename {source.name}"
        raise ValueError(f"cannot load {name}: {cause}") from error
    if not isinstance(found, type):
        raise ValueError(f"{name} must be a class, not a {type(found).__name__}")
    if not issubclass(found, base):
        raise ValueError(f"{name} must be a subclass of {base.__module__}.{base.__name__}")
    return found


def _top_module(name: str) -> str:
    return name.partition(":")[0].partition(".")[0]

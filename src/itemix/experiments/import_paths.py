"""Loads the objects that a config names as "module:name"."""

import inspect
import re
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from itemix.errors import InputError


def load_callable(import_path: str) -> Callable[..., Any]:
    """Import a class or function, from the working directory or from sys.path.

    Parameters
    ----------
    import_path : str
        Of the form "module:name".

    Returns
    -------
    callable

    Raises
    ------
    InputError
        If importing the module raises, or it has no callable of that name.
    """
    if not re.fullmatch(r"\w[\w.]*:\w+", import_path):
        raise InputError(f"{import_path!r} is not an import path of the form module:name.")
    module_name, _, name = import_path.partition(":")
    if (working_directory := str(Path.cwd())) not in sys.path:
        sys.path.insert(0, working_directory)
    try:
        target = getattr(import_module(module_name), name)
    except Exception as error:  # a user's module can raise anything
        raise InputError(f"cannot import {import_path}: {format_error(error)}") from error
    if not callable(target):
        raise InputError(f"{import_path} is not a class or function.")
    return target


def check_call(import_path: str, *args: Any, **kwargs: Any) -> None:
    """Raise InputError unless the callable at `import_path` loads and accepts `args` and `kwargs`."""
    signature = inspect.signature(load_callable(import_path))
    try:
        signature.bind_partial(*args, **kwargs)  # reports a misspelt argument before a missing one
        signature.bind(*args, **kwargs)
    except TypeError as error:
        raise InputError(f"cannot call {import_path}: {error}") from None


def format_error(error: Exception) -> str:
    """Return the type and the message of `error`."""
    return f"{type(error).__name__}: {error}"

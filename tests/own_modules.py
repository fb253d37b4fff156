"""A working folder for tests that write modules, as a user does."""

import os
import sys
from contextlib import chdir, contextmanager
from unittest.mock import patch


@contextmanager
def working_in(folder, files):
    """Afterwards Python has forgotten the folder and its modules."""
    for name, code in files.items():
        (folder / name).write_text(code, encoding="utf-8")
    try:
        with chdir(folder), patch.dict(os.environ), patch.object(sys, "path", sys.path.copy()):
            yield folder
    finally:
        for path in folder.glob("*.py"):
            if getattr(sys.modules.get(path.stem), "__file__", None) == str(path):
                del sys.modules[path.stem]

"""Every item of the game. Importing a module here defines its items."""

import importlib
import pkgutil

from balatro_engine.core.kinds import number_kinds
from balatro_engine.rules.antes import list_bosses
from balatro_engine.rules.pools import fill_pools

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")
number_kinds()
fill_pools()
list_bosses()

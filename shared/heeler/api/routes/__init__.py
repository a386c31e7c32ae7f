"""One module for each feature's routes. Each names its Router `router`, and is found by being here."""

import pkgutil
from functools import cache
from importlib import import_module

from heeler.api.router import Route, Router


@cache
def routers() -> list[Router]:
    return [import_module(f"{__name__}.{module.name}").router for module in pkgutil.iter_modules(__path__)]


@cache
def route_table() -> list[Route]:
    """A fixed path comes before a pattern that would match it too."""
    routes = [route for router in routers() for route in router.routes]
    return sorted(routes, key=lambda route: route.pattern.groups)

"""Wires up the tools that search and read the web."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import BaseModel

from heeler.app.feature import Feature
from heeler.app.secrets import secrets_of
from heeler.tools.registry import Tool
from heeler.tools.web.settings import WebSettings

if TYPE_CHECKING:
    from heeler.services.web.network import Network


class Web(Feature):
    SETTINGS: ClassVar[Mapping[str, type[BaseModel]]] = {"web": WebSettings}

    @cached_property
    def network(self) -> "Network":
        from heeler.services.web.network import Network

        return Network()

    def tools(self) -> Sequence[Tool[Any]]:
        from heeler.tools.web.opening import open_tool
        from heeler.tools.web.searching import search_tool

        return [search_tool(lambda: self.network, secrets_of(self.app)), open_tool(lambda: self.network)]


FEATURE = Web

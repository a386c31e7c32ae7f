"""Wires up the tools of MCP servers."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import BaseModel

from heeler.app.feature import Feature, Offers
from heeler.app.secrets import secrets_of
from heeler.runs.work import Duty
from heeler.tools.mcp.actions import mcp_tools
from heeler.tools.mcp.servers import PREFIX, McpServers
from heeler.tools.mcp.settings import McpSettings

if TYPE_CHECKING:
    from heeler.app.engine import Engine


class Mcp(Feature):
    SETTINGS: ClassVar[Mapping[str, type[BaseModel]]] = {"mcp": McpSettings}

    @cached_property
    def servers(self) -> McpServers:
        return McpServers(self.app.workspace, secrets_of(self.app))

    def duties(self, engine: "Engine") -> Sequence[Duty[Any]]:
        # Not `tools`, which is asked only once.
        engine.tools.include(PREFIX, lambda: mcp_tools(self.servers))
        return ()

    def services(self) -> Offers:
        return {McpServers: lambda: self.servers}


FEATURE = Mcp

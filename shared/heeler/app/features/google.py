"""Wires up Google's accounts, and the tools for Gmail and Calendar."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from heeler.app.feature import Feature, Offers
from heeler.app.secrets import secrets_of
from heeler.tools.registry import Tool

if TYPE_CHECKING:
    from heeler.tools.google.accounts import Accounts


class Google(Feature):
    @cached_property
    def accounts(self) -> "Accounts":
        from heeler.tools.google.accounts import Accounts

        return Accounts(secrets_of(self.app))

    def tools(self) -> Sequence[Tool[Any]]:
        from heeler.tools.google.actions import writing_tools
        from heeler.tools.google.agenda import calendar_tools
        from heeler.tools.google.reading import reading_tools

        return [*reading_tools(self.accounts), *writing_tools(self.accounts), *calendar_tools(self.accounts)]

    def services(self) -> Offers:
        return {type(self.accounts): lambda: self.accounts}


FEATURE = Google

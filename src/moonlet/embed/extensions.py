"""The modules that Python packages supply through entry points."""

from __future__ import annotations

from typing import TYPE_CHECKING

from moonlet.embed.conversion import Conversion
from moonlet.embed.host import Host
from moonlet.embed.limits import Allowance, Limits
from moonlet.embed.sources import Sources
from moonlet.embed.supplies import Loader
from moonlet.runtime.signals import LibraryError, pass_on_interruption

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

    from moonlet.runtime.state import State
    from moonlet.runtime.values import Value


def load_extension(host: Host, sources: Sources, entry: EntryPoint) -> Value:
    """For `require`: the loader of an entry point's module."""
    try:
        return Loader.of(host, sources, entry.name, entry.load()).for_realm(host.state.realm)
    except Exception as error:
        pass_on_interruption(error)
        host.check_allowance()
        message = f"error loading module '{entry.name}' from '{entry.value}':\n\t{type(error).__name__}: {error}"
        raise LibraryError(host.converter.encode(message)) from None


def load_for_command(state: State, entry: EntryPoint) -> Value:
    if "host" not in state.library_data:
        host = _HostInCommand(state)
        conversion = host.converter = Conversion(host, "utf-8")
        state.library_data["host"] = host, Sources(host, conversion, is_trusted=True)
    host, sources = state.library_data["host"]
    return load_extension(host, sources, entry)


class _HostInCommand(Host):
    """The command runs its state itself, under its own limits. To this host, one call is always under way."""

    def __init__(self, state: State) -> None:
        was_counting = state.meter.is_counting
        super().__init__(state, Limits(), is_trusted=True)
        state.meter.is_counting = was_counting
        self.is_busy = True

    def set_limits(self, limits: Limits) -> None:
        self.limits, self.allowance = limits, Allowance(limits)

    def check_allowance(self) -> None:
        try:
            super().check_allowance()
        finally:
            self.allowance.stop = None  # The prompt goes on after a limit.

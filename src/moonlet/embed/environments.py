"""The realms that `Lua.environment` makes, which the host knows by their tables of globals."""

from __future__ import annotations

from itertools import chain
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary, WeakValueDictionary

from moonlet.embed.handles import Table, check_key
from moonlet.runtime.tables.access import raw_get

if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

    from moonlet.embed.host import Host
    from moonlet.runtime.values import Closure, Realm


_GLOBALS_IN_REGISTRY = 2


class Environments:
    """Its methods are for jobs. `open_realm` gives a new one its libraries."""

    def __init__(self, host: Host, open_realm: Callable[[Realm], None]) -> None:
        self._host = host
        self._open_realm = open_realm
        # By the id of the globals, which a realm's registry keeps alive.
        self._realms: WeakValueDictionary[int, Realm] = WeakValueDictionary()
        # Otherwise only its functions would keep a realm, and a party can be left without any.
        self._held: WeakKeyDictionary[Table, Realm] = WeakKeyDictionary()
        host.state.collector.host_roots.append(self._held.values)

    def make(self, values: Mapping[Any, Any]) -> Table:
        host = self._host
        realm = host.state.new_realm()
        handle = Table(host, realm.globals)
        self._realms[id(realm.globals)] = self._held[handle] = realm
        self._open_realm(realm)
        # Together, so that what they share stays shared.
        converted = host.converter.arguments_to_lua([*chain.from_iterable(values.items())])
        for key, value in zip(converted[::2], converted[1::2], strict=True):
            check_key(key)
            host.store(realm.globals, key, value)
        return handle

    def adopt(self, realm: Realm) -> None:
        """For one that has been restored."""
        self._realms[id(raw_get(realm.registry, _GLOBALS_IN_REGISTRY))] = realm

    def realm_of(self, env: Table) -> Realm | None:
        """None for a table that is not the globals of any."""
        if not isinstance(env, Table):
            raise TypeError(f"env must be a Table, as from lua.environment(values), not {type(env).__name__}")
        table = self._host.converter.to_lua(env)
        return self._host.state.realm if table is self._host.state.globals else self._realms.get(id(table))

    def own_realm_of(self, env: Table | None) -> Realm | None:
        """For what needs a `require` of its own. None stands for every realm."""
        if env is None:
            return None
        if (realm := self.realm_of(env)) is None:
            raise ValueError("env must be a table that lua.environment() has made, or lua.globals")
        return realm

    def load(self, env: Table, compile: Callable[[Realm | None], Closure]) -> Closure:
        function = compile(self.realm_of(env))
        if function.upvalues:
            function.upvalues[0].value = env._value
        return function

"""Checking that a message comes from the gateway that it names, where gateways have accounts."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from rigline.events.signing import ALWAYS_SIGNS, is_signed_with, signing_key
from rigline.events.wire import Envelope
from rigline_services.platform.database import Database, insert_rows
from rigline_services.schema.storage.log import gateway_keys


@dataclass
class Senders:
    """The gateways that have an account, with their keys. If there are none, every name is believed."""

    keys: Mapping[str, bytes] = field(default_factory=dict)
    signing: frozenset[str] = frozenset()
    """Those that must sign. Any other may be of version 0.1, which cannot, until it has signed once."""

    def objection(self, gateway: str, envelope: Envelope | None) -> str | None:
        """Return why a message that names `gateway` is not believed, or None if it is."""
        if not self.keys:
            return None
        if envelope and envelope.sender != gateway:
            return f"{envelope.sender} sent it under the name {gateway}"
        if gateway not in self.keys:
            return f"it names the gateway {gateway}, which has no account"
        if envelope:
            believed = is_signed_with(envelope, self.keys[gateway])
            return None if believed else f"it names the gateway {gateway}, but lacks that gateway's signature"
        if gateway in self.signing:
            return f"it names the gateway {gateway}, but is not signed. If that is of version 0.1, upgrade it"
        return None


async def load_senders(db: Database) -> Senders:
    """Return the gateways' keys as they are now."""
    rows = await db.rows(select(gateway_keys))
    return Senders({row.name: row.key for row in rows}, frozenset(row.name for row in rows if row.signs))


async def require_signatures(connection: AsyncConnection, names: set[str]) -> None:
    """From now on, refuse whatever names one of these gateways and is not signed."""
    if names:
        await connection.execute(
            gateway_keys.update().where(gateway_keys.c.name.in_(names)).values(signs=True)
        )


async def set_accounts(connection: AsyncConnection, passwords: Mapping[str, str]) -> None:
    """Keep the keys of just these gateways. One with a new password starts afresh."""
    keys = {name: signing_key(password) for name, password in passwords.items()}
    outdated = [
        row.name for row in await connection.execute(select(gateway_keys)) if keys.get(row.name) != row.key
    ]
    await connection.execute(gateway_keys.delete().where(gateway_keys.c.name.in_(outdated)))
    rows = [
        {"name": name, "key": key, "signs": passwords[name].startswith(ALWAYS_SIGNS)}
        for name, key in keys.items()
    ]
    await insert_rows(connection, gateway_keys, rows)

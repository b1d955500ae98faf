"""Gateways' accounts on a secured broker: each can write records and read its own control topic, no more."""

import hashlib
import secrets
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.errors import for_code
from aiokafka.protocol.admin import CreateAclsRequest, DeleteAclsRequest, DescribeAclsRequest
from aiokafka.protocol.api import Request, RequestStruct, Response
from aiokafka.protocol.types import CompactArray, CompactBytes, CompactString, Int8, Int16, Int32, Schema

from rigline.bus import topics
from rigline.bus.kafka.admin import ensure_topic
from rigline.bus.kafka.link import Link
from rigline.bus.settings import KafkaSettings
from rigline.errors import RiglineError

# The numbers of Kafka's protocol.
_ANY, _TOPIC, _GROUP, _LITERAL, _READ, _WRITE, _ALLOW, _SCRAM_SHA_512 = 1, 2, 3, 3, 3, 4, 3, 2
_ITERATIONS = 4096
_SECONDS = 120
_TEXT = CompactString("utf-8")


class _Rule(NamedTuple):
    kind: int
    resource: str
    pattern: int
    principal: str
    host: str
    operation: int
    permission: int


class _PasswordsSet(Response):  # type: ignore[misc]
    API_KEY, API_VERSION = 51, 0
    _RESULTS = CompactArray(
        ("user", _TEXT), ("error_code", Int16), ("error_message", _TEXT), tagged_fields=()
    )
    SCHEMA = Schema(("throttle_time_ms", Int32), ("results", _RESULTS), tagged_fields=())


class _Passwords(RequestStruct):  # type: ignore[misc]
    """AlterUserScramCredentials, which aiokafka lacks."""

    API_KEY, API_VERSION, RESPONSE_TYPE = 51, 0, _PasswordsSet
    _USER = (("name", _TEXT), ("mechanism", Int8))
    _PROOF = (("iterations", Int32), ("salt", CompactBytes), ("salted_password", CompactBytes))
    SCHEMA = Schema(
        ("deletions", CompactArray(*_USER, tagged_fields=())),
        ("upsertions", CompactArray(*_USER, *_PROOF, tagged_fields=())),
        tagged_fields=(),
    )


class _SetPassword(Request[_Passwords]):  # type: ignore[misc]
    """Sets an account's password, or deletes the account if the password is None."""

    API_KEY = 51

    def __init__(self, account: str, password: str | None) -> None:
        self._user, self._password = (account, _SCRAM_SHA_512), password

    def build(self, struct: type[_Passwords]) -> _Passwords:
        if self._password is None:
            return struct([self._user], [])
        salt = secrets.token_bytes(32)
        salted = hashlib.pbkdf2_hmac("sha512", self._password.encode(), salt, _ITERATIONS)
        return struct([], [(*self._user, _ITERATIONS, salt, salted)])


def account_of(gateway: str) -> str:
    """A gateway's Kafka user name. The prefix keeps it from being one of the broker's super users."""
    return f"gateway-{gateway}"


async def admit_gateways(settings: KafkaSettings, passwords: Mapping[str, str]) -> None:
    """Give these gateways their topics, accounts and rights, and remove those of the facility's others.

    `passwords` is by gateway name. A facility with another prefix on the same broker keeps its own.
    """
    link = Link(settings)
    try:
        await link.run(_admit(link, passwords), _SECONDS)
    finally:
        await link.close()


async def _admit(link: Link, passwords: Mapping[str, str]) -> None:
    for topic in (
        topics.RECORDS,
        topics.CHANGES,
        topics.ARRIVALS,
        topics.TRIALS,
        *map(topics.control, passwords),
    ):
        await ensure_topic(link, topic)
    admin = link.create(AIOKafkaAdminClient)
    await admin.start()
    send = admin._send_request
    rules = _gateway_rules(await send(DescribeAclsRequest(_ANY, None, _ANY, None, None, _ANY, _ANY)))
    prefix = link.settings.prefix
    ours = (prefix + topics.RECORDS, prefix + topics.control(""))
    held = {rule for rule in rules if rule.resource.startswith(ours)}
    wanted = {rule for name in passwords for rule in _rules_of(name, prefix)}
    others = {rule.principal for rule in rules - held}
    for principal in sorted(others & {rule.principal for rule in wanted}):
        raise RiglineError(
            f"Another facility on this broker has the account {principal.removeprefix('User:')}, and would "
            "be locked out of it. Give this facility's gateway another name."
        )
    for name, password in passwords.items():
        _check(row[1:3] for row in (await send(_SetPassword(account_of(name), password))).results)
    for rule in wanted - held:
        _check((await send(CreateAclsRequest(*rule))).creation_responses)
    for rule in held - wanted:
        _check(row[:2] for row in (await send(DeleteAclsRequest(*rule))).filter_responses)
    # These have no rights left, so it does no harm if one's password has gone already.
    for principal in {rule.principal for rule in held} - {rule.principal for rule in wanted} - others:
        await send(_SetPassword(principal.removeprefix("User:"), None))


def _rules_of(gateway: str, prefix: str) -> list[_Rule]:
    control = topics.control(gateway)
    rights = (_TOPIC, topics.RECORDS, _WRITE), (_TOPIC, control, _READ), (_GROUP, control, _READ)
    principal = f"User:{account_of(gateway)}"
    return [
        _Rule(kind, prefix + name, _LITERAL, principal, "*", right, _ALLOW) for kind, name, right in rights
    ]


def _gateway_rules(described: Any) -> set[_Rule]:
    _check([(described.error_code, described.error_message)])
    rules = (_Rule(*resource, *entry) for *resource, entries in described.resources for entry in entries)
    return {rule for rule in rules if rule.principal.startswith(f"User:{account_of('')}")}


def _check(outcomes: Iterable[tuple[int, str | None]]) -> None:
    for code, reason in outcomes:
        if code:
            raise for_code(code)(f"cannot set up the gateways' accounts: {reason}")

"""Keeping the account up to date by running only the scopes that a changed fact reaches."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime
from hashlib import blake2b

import msgspec

from rigline.fingerprint import fingerprint
from rigline.sessions.facts import Fact
from rigline.sessions.results import Changes, Result
from rigline.sessions.scopes import Context, HoldsAll, Scope, Step, step_of
from rigline.sessions.steps import ITEM_STEPS, TOTAL_STEPS, Item, entries
from rigline.sessions.store import Draft, Store
from rigline.tables.calendar import Days

__all__ = ["VERSION", "Store", "update"]

VERSION = 8
"""Raised whenever the same facts would give another account or other rows. A store must then be emptied."""

_WAITING = "waiting"
_encode = msgspec.json.Encoder(order="deterministic").encode
_decode_items = msgspec.json.Decoder(list[Item]).decode
_decode_totals = msgspec.json.Decoder(dict[str, int]).decode


class _Trace(msgspec.Struct, omit_defaults=True):
    """What a scope gave when it last ran, with a digest in place of each value."""

    sent: dict[str, str] = msgspec.field(default_factory=dict)
    counted: dict[str, dict[str, int]] = msgspec.field(default_factory=dict)
    published: dict[str, str] = msgspec.field(default_factory=dict)
    looked_up: set[str] = msgspec.field(default_factory=set)
    results: dict[str, str] = msgspec.field(default_factory=dict)
    due: datetime | None = None


def update(
    store: Store,
    *,
    add: Iterable[Fact] = (),
    remove: Iterable[Fact] = (),
    now: datetime,
    holds_all: HoldsAll,
    days: Days = "squad",
) -> Changes:
    """Take some facts out of a store, put others in, and give what changes in the account.

    A recording takes the place of one with its key. The cost follows the animals that the facts are about,
    not the size of the store. `days` must be the same in every update of one store.
    """
    work = _Update(Draft(store), now, holds_all, days)
    for fact in remove:
        work.enter(fact, present=False)
    for fact in add:
        work.enter(fact, present=True)
    return work.finish()


class _Update:
    def __init__(self, draft: Draft, now: datetime, holds_all: HoldsAll, days: Days) -> None:
        self._draft, self._holds_all = draft, holds_all
        self._context = Context(now, days, self._compare, self._read_value)
        self._stale: dict[Step, set[str]] = defaultdict(set)
        self._added: dict[str, Counter[str]] = defaultdict(Counter)
        self._values: dict[str, object] = {}
        self._given: dict[str, Result] = {}
        self._before: dict[str, str] = {}
        self._after: dict[str, str] = {}

    def enter(self, fact: Fact, *, present: bool) -> None:
        for scope, key, item in entries(fact):
            self._draft.put(scope, key, _encode([item]) if present else None)
            self._mark(scope)

    def finish(self) -> Changes:
        for scope, due in self._waiting().items():
            if due <= self._context.now:
                self._mark(scope)
        for step in Step:
            names = sorted(self._stale.pop(step, ()))
            self._draft.fetch([*names, *(f"trace/{name}" for name in names)])
            changed = [value for name in names for value in self._run(step, name)]
            self._draft.fetch(f"readers/{value}" for value in changed)
            for value in changed:
                for reader in self._draft.rows(f"readers/{value}"):
                    self._mark(reader)
        changes = self._changes()
        self._draft.save()
        return changes

    def _mark(self, scope: str) -> None:
        self._stale[step_of(scope)].add(scope)

    def _run(self, step: Step, name: str) -> Iterable[str]:
        """Run one scope, and give the names of its published values that have changed."""
        scope = Scope(name, self._context)
        if step in TOTAL_STEPS:
            totals = Counter(_decode_totals(self._draft.get(name) or b"{}"))
            totals += self._added.pop(name, Counter())
            self._draft.put(name, "", _encode(totals) if totals else None)
            if totals:
                TOTAL_STEPS[step](totals, scope)
        elif items := [item for row in self._draft.rows(name).values() for item in _decode_items(row)]:
            ITEM_STEPS[step](items, scope)
        return self._pass_on(scope)

    def _pass_on(self, scope: Scope) -> Iterable[str]:
        name, put = scope.name, self._draft.put
        old = msgspec.json.decode(self._draft.get(f"trace/{name}") or b"{}", type=_Trace)
        new = _Trace(looked_up=scope.looked_up, due=scope.due)

        new.sent, sent = _differences(old.sent, scope.sent)
        for target, items in sent.items():
            put(target, name, items)
            self._mark(target)
        new.counted = dict(scope.counted)
        for target in old.counted.keys() | new.counted.keys():
            if (before := old.counted.get(target, {})) != (after := new.counted.get(target, {})):
                self._added[target].update(after)
                self._added[target].subtract(before)
                self._mark(target)
        new.published, published = _differences(old.published, scope.published)
        for value, content in published.items():
            put(value, "", content)
        for value in old.looked_up ^ new.looked_up:
            put(f"readers/{value}", name, b"" if value in new.looked_up else None)
        if old.due != new.due:
            put(_WAITING, name, _encode(new.due) if new.due else None)

        results = {f"{type(result).__name__}/{result.key}": result for result in scope.results}
        new.results, _ = _differences({}, results)
        self._given |= results
        self._before |= old.results
        self._after |= new.results
        put(f"trace/{name}", "", None if new == _Trace() else _encode(new))
        return published

    def _changes(self) -> Changes:
        changes = Changes(next_due=min(self._waiting().values(), default=None))
        for name, result in self._given.items():
            if self._before.get(name) != self._after[name]:
                changes.add(result)
        gone = {
            "Animal": changes.gone_animals,
            "Session": changes.gone_sessions,
            "Question": changes.gone_questions,
        }
        for name in self._before.keys() - self._after.keys():
            kind, _, key = name.partition("/")
            gone[kind].add(key)
        return changes

    def _waiting(self) -> dict[str, datetime]:
        rows = self._draft.rows(_WAITING)
        return {scope: msgspec.json.decode(due, type=datetime) for scope, due in rows.items()}

    def _read_value(self, name: str, kind: type) -> object:
        if name not in self._values:
            content = self._draft.get(name)
            self._values[name] = None if content is None else msgspec.json.decode(content, type=kind)
        return self._values[name]

    def _compare(self, later: str, earlier: str) -> bool:
        """`holds_all` reads files, so its answers are kept."""
        name = f"compared/{fingerprint(later, earlier)}"
        if (known := self._draft.get(name)) is None:
            known = _encode(self._holds_all(later, earlier))
            self._draft.put(name, "", known)
        return known == b"true"


def _differences(
    old: Mapping[str, str], values: Mapping[str, object]
) -> tuple[dict[str, str], dict[str, bytes | None]]:
    """The digest of each value, and the encoded values whose digests are new, with None for those gone."""
    digests: dict[str, str] = {}
    changed: dict[str, bytes | None] = dict.fromkeys(old.keys() - values.keys())
    for name, value in values.items():
        content = _encode(value)
        digests[name] = blake2b(content, digest_size=12).hexdigest()
        if digests[name] != old.get(name):
            changed[name] = content
    return digests, changed

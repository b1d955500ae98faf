"""The one place where a caller's sight is enforced, for every query of every service.

For a caller with a limited sight, each table in a SELECT is compiled as a subquery of the rows that they may
see, with its columns masked:

    FROM sessions    becomes    FROM (SELECT ... FROM sessions WHERE project IN (...)) AS sessions

So totals, filters, joins and order all follow, and another project's id is not found. An UPDATE or DELETE
gets the same condition, and an INSERT into another project is refused. `visibility` has the rules.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import (
    Column,
    ColumnElement,
    CompoundSelect,
    Delete,
    FromClause,
    Insert,
    Select,
    Table,
    Text,
    Update,
    case,
    cast,
    column,
    event,
    func,
    literal,
    select,
)
from sqlalchemy import table as named_table
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.base import ExecutableOption
from sqlalchemy.sql.cache_key import HasCacheKey
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.visitors import InternalTraversal

from rigline_services.platform.database import Database
from rigline_services.read_models.visibility import SHARED, conditions, masking_project, owner_of
from rigline_services.schema.masked import WRAPPED, Details, Named, Prose, Withheld
from rigline_services.sight import Sight, current_sight


class _SeenWith(HasCacheKey, ExecutableOption):
    """Carries a sight to the compiler. It is part of the key under which the compiled statement is cached."""

    _traverse_internals = [("key", InternalTraversal.dp_plain_obj)]  # noqa: RUF012

    def __init__(self, sight: Sight) -> None:
        self.sight = sight
        self.key = sight.user, sight.projects, tuple((b.project, b.widened, b.names) for b in sight.blindings)


def enforce_sight(db: Database) -> None:
    """Apply the current sight to every statement that is run on this database from now on."""
    event.listen(db.engine.sync_engine, "before_execute", _limit, retval=True)


def _limit(
    _: object, statement: Any, many: Sequence[Mapping[str, Any]], one: Mapping[str, Any], __: object
) -> tuple[Any, Any, Any]:
    sight = current_sight()
    if not sight.is_limited:
        return statement, many, one
    if isinstance(statement, Select | CompoundSelect):
        statement = statement.options(_SeenWith(sight))
    elif isinstance(statement, Update | Delete) and isinstance(table := statement.table, Table):
        statement = statement.where(*conditions(table, table, sight))
    elif isinstance(statement, Insert) and isinstance(table := statement.table, Table):
        _check_insert(table, many or [one or statement.compile().params], sight)
    return statement, many, one


def _check_insert(table: Table, rows: Sequence[Mapping[str, Any]], sight: Sight) -> None:
    """A row that belongs to an animal or a session is not checked, as its route must find that first."""
    if table.name not in SHARED and owner_of(table, table) is None:
        sight.require(None)
    elif "project" in table.c and table.name not in SHARED:
        for project in {row.get("project") for row in rows}:
            sight.require(project)


@compiles(Table)
def _compile_table(table: Table, compiler: SQLCompiler, **options: Any) -> str:
    given = getattr(compiler.statement, "_with_options", ())
    sight = next((each.sight for each in given if isinstance(each, _SeenWith)), None)
    if sight is None or not options.get("asfrom"):
        return str(compiler.visit_table(table, **options))  # type: ignore[no-untyped-call]
    row = named_table(table.name, *(column(each.name) for each in table.c))
    shown = [_shown(each, row, sight, compiler.dialect.name).label(each.name) for each in table.c]
    visible = select(*shown).where(*conditions(table, row, sight)).correlate(None)
    text = f"({compiler.process(visible, asfrom=True)})"
    alias = options.get("enclosing_alias")
    return (
        text
        if alias is not None and alias.element is table
        else f"{text} AS {compiler.preparer.format_table(table)}"
    )


def _shown(stored: Column[Any], row: FromClause, sight: Sight, dialect: str) -> ColumnElement[Any]:
    value = row.c[stored.name]
    if isinstance(stored.type, Named) and (hiding := [each for each in sight.blindings if each.names]):
        owner = masking_project(stored.table, row)
        aliased = [
            ((owner == each.project) | (owner == ""), case(each.aliases, value=value, else_=value))
            for each in hiding
        ]
        return case(*aliased, else_=value)
    if not sight.blindings or not isinstance(stored.type, Prose | Withheld | Details):
        return value
    project = masking_project(stored.table, row)
    is_blind = project.in_([literal(name) for name in ("", *(each.project for each in sight.blindings))])
    mark = cast(literal(WRAPPED), Text)
    masked: ColumnElement[Any]
    if isinstance(stored.type, Withheld):
        masked = literal(stored.type.stand_in)
    elif isinstance(stored.type, Prose):
        masked = mark.concat(project).concat(mark).concat(value)
    elif dialect == "sqlite":
        masked = func.json_array(mark, project, func.json(value))
    else:
        masked = func.json_build_array(mark, project, value)
    return case((is_blind & value.is_not(None), masked), else_=value)

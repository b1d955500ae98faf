"""Sessions as CSV, Parquet, Excel, Prism tables or NWB. See docs/exports.md."""

from rigline.exports.formats import FORMATS, FormatName, export_study, write_export
from rigline.exports.spool import Spool
from rigline.tables.events import events_table

__all__ = ["FORMATS", "FormatName", "Spool", "events_table", "export_study", "write_export"]

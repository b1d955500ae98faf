"""The ten figures that open docs/benchmarks.md, and the row that each is taken from."""

from typing import NamedTuple


class Headline(NamedTuple):
    question: str
    benchmark: str
    row: str
    """A pattern that finds the row by what it measures."""


HEADLINES = [
    Headline("How long from a day's file to its report?", "analyze", "analyze autoshaping` on a day"),
    Headline("How soon is a file in the inbox measured?", "inbox", "first real file"),
    Headline("How fast does a backlog of files go in?", "inbox", "8,000 sessions, embedded"),
    Headline("How late is the board after two hours?", "live", "embedded.*two hours"),
    Headline("How long does a large cohort's page take?", "served", "page: a cohort"),
    Headline("Do lists stay quick in a full facility?", "projects", "SQLite"),
    Headline("How long does the nightly run take?", "facility", "a night that classifies"),
    Headline("How long does fitting learning models take?", "fitting", "40 simulated rats"),
    Headline("How many events can be stored?", "ingest", "backlog of 50 million"),
    Headline("How much disk does a session take?", "facility", "disk for a session"),
]

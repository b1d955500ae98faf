"""Real servers on 127.0.0.1, for tests, benchmarks and fault runs."""

from tests.servers.browser import chromium
from tests.servers.kafka import Kafka
from tests.servers.postgres import Postgres, new_database
from tests.servers.process import Unavailable, free_port

__all__ = ["Kafka", "Postgres", "Unavailable", "chromium", "free_port", "new_database"]

"""The topics. See docs/wire-format.md."""

RECORDS = "rigline.records"
"""Gateways to storage, keyed by stream."""

CHANGES = "rigline.changes"
"""Hints between services, each the name of a service that has something new."""

ARRIVALS = "rigline.arrivals"
"""Storage's hints that it has new batches, which are too frequent to wake every service for."""

TRIALS = "rigline.trials"
"""Finished trials as JSON, keyed by session."""


def control(gateway: str) -> str:
    """Storage to one gateway: receipts, run sheets and requests."""
    return f"rigline.control.{gateway}"

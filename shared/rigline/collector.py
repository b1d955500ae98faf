"""How often Python looks for garbage, in the processes that are Rigline's own."""

import gc


def collect_seldom() -> None:
    """At the default of 700, collecting takes an eighth of the libraries' loading, and stalls live trials."""
    gc.set_threshold(50_000)

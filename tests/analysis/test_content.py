import numpy as np
import polars as pl

from rigline.analysis import content


def test_a_table_in_order_has_the_digest_of_its_shuffled_rows(monkeypatch):
    monkeypatch.setattr(content, "_ROWS_AT_ONCE", 7)
    random = np.random.default_rng(0)
    shuffled = pl.DataFrame(
        {
            "subject": random.choice(["R1", "R10", "R2", "r3"], 60),
            "session": random.integers(1, 3, 60),
            "count": random.integers(0, 9, 60),
        }
    )
    digest = content.content_digest(shuffled)
    assert content.content_digest(shuffled.sort("subject")) == digest
    assert content.content_digest(shuffled.sort("subject")[1:]) != digest

import asyncio

import polars as pl
import pytest

from rigline.paradigms import PARADIGMS
from rigline.report.drawing import Drawing
from rigline_services.platform.workers import Workers
from tests.services.sight.walking import IN_FULL


@pytest.fixture(scope="module", autouse=True)
def quick_reports():
    """Jobs run in a thread. A figure is its specification, and a fit is all that its model would be given."""

    async def in_thread(_, work, *args, **kwargs):
        return await asyncio.to_thread(work, *args, **kwargs)

    def given(_, study, progress):
        return {"given": pl.DataFrame({name: [str(each.to_dicts())] for name, each in study.tables.items()})}

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Workers, "run", in_thread)
        if not IN_FULL:
            patch.setattr(type(PARADIGMS.get("autoshaping")), "fit", given)
            patch.setattr(
                "rigline.report.drawing.draw",
                lambda spec, width=None: Drawing(f'<svg viewBox="0 0 99 99">{spec}</svg>', b""),
            )
        yield

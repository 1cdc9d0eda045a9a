"""Opening both sides' files. How some are read depends on the columns of the other side."""

from collections.abc import Mapping

from ..core.fields import SIDES, Side
from ..settings.models import Settings
from .listing import Listing
from .sheet_layout import nest_sheets
from .sources.embedded import with_parsed_columns
from .sources.formats import open_files
from .sources.source import Input, Opening


def open_inputs(listings: Mapping[Side, Listing], settings: Settings) -> dict[Side, Input]:
    openings = {side: Opening(side, settings, [*listings[side].notes]) for side in SIDES}
    sources = {side: open_files(listings[side].files, openings[side]) for side in SIDES}
    sources = nest_sheets(with_parsed_columns(sources, openings), openings)
    return {
        side: Input(listings[side].location, sources[side], [*dict.fromkeys(openings[side].notes)])
        for side in SIDES
    }

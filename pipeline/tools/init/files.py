"""The settings that say how files are opened: those that were given, and folders of models."""

from collections import Counter
from collections.abc import Mapping

from docscore.transforms.core.fields import SIDES, Side
from docscore.transforms.read.listing import Listing
from docscore.transforms.settings.models import Settings

from .columns import Roles
from .draft import Draft

_OPENING_KEYS = {"format", "encoding", "sheet", "root", "path", "values"}


def keep_given(given: Settings, draft: Draft) -> None:
    for side in SIDES:
        keys = given.side(side).model_dump(include=_OPENING_KEYS, exclude_defaults=True)
        for key, value in keys.items():
            draft.set((side,), key, value, "as given")


def propose_path(listings: Mapping[Side, Listing], predictions: Roles, draft: Draft) -> None:
    """Take folders that hold files of the same names for models, if nothing else parts them."""
    files = listings["predictions"].files
    names = Counter(file.name for file in files)
    parted = predictions.columns.keys() & {"model_version", "processed_at", "date"}
    ids = predictions["document_id"]
    is_repeated = 2 * len(names) <= len(files) + 1 < 2 * len(files) and len(ids.distinct) < len(
        ids.values
    )
    if is_repeated and not (parted or files[0].keys or files[0].name.startswith("part")):
        draft.set(("predictions",), "path", "{model_version}/*", "a guess: a folder for each model")
        draft.doubts.append("Each folder of the predictions is taken for a model; see `path`.")

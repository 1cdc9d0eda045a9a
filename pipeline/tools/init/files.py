"""Opening both sides for a first look, and the settings that say how they are opened."""

from collections.abc import Mapping

from docscore.transforms.core.fields import SIDES, Side
from docscore.transforms.read.listing import list_input
from docscore.transforms.read.names import fold
from docscore.transforms.settings.models import Settings

from .columns import Roles, columns_of
from .document_columns import find_ids
from .draft import Draft
from .sample import Candidates, choose_candidates, glimpse
from .words import fit

_OPENING_KEYS = {"format", "encoding", "sheet", "root", "path", "values"}
_FOLDER_OF_MODEL = "{model_version}/*"
_MOST_MODELS = 30
_SHARED = 1.5  # with this many folders for each document, the folders are models


def open_sides(
    locations: Mapping[Side, str], given: Settings, draft: Draft
) -> tuple[dict[Side, Candidates], dict[Side, Roles]]:
    """Find each side's id, and return its rows and columns as they are read once that is known."""
    for side in SIDES:
        keys = given.side(side).model_dump(include=_OPENING_KEYS, exclude_defaults=True)
        for key, value in keys.items():
            draft.set((side,), key, value, "as given")
    unaided = draft.settings()
    sources = _open(locations, unaided)
    roles = {side: Roles(side, columns_of(glimpse(sources[side])), draft) for side in SIDES}
    find_ids(roles)
    if _folders_are_models(locations, sources["predictions"], roles["predictions"]):
        draft.set(("predictions",), "path", _FOLDER_OF_MODEL, "a folder for each model")
        draft.doubts.append("Each folder of the predictions is taken for a model; see `path`.")
    settings = draft.settings()
    # A sheet's rows are put together by their ids.
    has_sheets = any(not e.source.columnar for side in SIDES for e in sources[side].excerpts)
    if settings != unaided and (has_sheets or settings.predictions.path):
        sources = _open(locations, settings)
        for side in SIDES:
            roles[side].columns = columns_of(glimpse(sources[side]))
    return sources, roles


def _open(locations: Mapping[Side, str], settings: Settings) -> dict[Side, Candidates]:
    listings = {side: list_input(locations[side], (), settings.side(side).path) for side in SIDES}
    return choose_candidates(listings, settings)


def _folders_are_models(locations: Mapping[Side, str], source: Candidates, roles: Roles) -> bool:
    """Tell whether several folders hold the same documents, and no column tells them apart."""
    files = [file for excerpt in source.excerpts for file in excerpt.source.files]
    parted = any(fit(name, "model_version") or fit(name, "processed_at") for name in roles.columns)
    folders = {file.path.rpartition("/")[0] for file in files}
    if parted or files[0].keys or not 2 <= len(folders) <= _MOST_MODELS:
        return False
    settings = roles.draft.settings()
    by_folder = settings.predictions.model_copy(update={"path": _FOLDER_OF_MODEL})
    trial = _open(locations, settings.model_copy(update={"predictions": by_folder}))
    pairs: set[tuple[str | None, str | None]] = set()
    for columns in (columns_of([rows]) for rows in glimpse(trial["predictions"])):
        if ids := columns.get(fold(roles.names["document_id"])):
            pairs.update(zip(ids.texts, columns["model_version"].texts, strict=True))
    return len(pairs) >= _SHARED * len({document for document, _ in pairs})

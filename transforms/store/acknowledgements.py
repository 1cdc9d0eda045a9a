"""The changes that someone accepted as the new normal, in `OUTPUT/_acks/`."""

import uuid
from datetime import date

import pydantic

from .. import storage
from ..core.errors import DocscoreError
from ..core.fields import Row


class Acknowledgement(pydantic.BaseModel):
    alert_id: str
    first_day: date  # the alert's
    day: date  # the last one that was stored then
    places: list[Row]  # the keys of the alert's rows in `drift`


def write_acknowledgement(output: str, accepted: Acknowledgement) -> None:
    folder, text = storage.join(output, "_acks"), accepted.model_dump_json(indent=1).encode()
    draft = storage.join(folder, uuid.uuid4().hex)
    storage.write_bytes(draft, text)
    storage.move(draft, storage.join(folder, f"{accepted.alert_id}.json"))


def read_acknowledgements(output: str) -> list[Acknowledgement]:
    folder, found = storage.join(output, "_acks"), []
    for name in sorted(name for name in storage.list_names(folder) if name.endswith(".json")):
        try:
            text = storage.read_bytes(path := storage.join(folder, name))
            found.append(Acknowledgement.model_validate_json(text))
        except ValueError:
            raise DocscoreError(
                f"{path} is not a file that `docscore ack` wrote. Restore it, or delete it."
            ) from None
    return found

"""What a run of `docscore shift` is asked for, and the frozen plan that its workers share."""

import uuid
from dataclasses import dataclass, field

from docscore.transforms import storage
from docscore.transforms.core.errors import UsageError
from docscore.transforms.read.tasks import ReadTask
from docscore.transforms.settings.models import Settings

from . import extras, language, stability
from .kinds import EMBEDDING_MODEL, MASKED_LM, SHUFFLED_COPIES, Shift, parse_shifts
from .output import Output
from .source import ImageUse, PageFiles, plan_source

_PLAIN_KINDS = ("lookalike", "digits", "deletion", "merge", "shuffle")  # need no extra or input
_PHOTOGRAPHS = (".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff")


@dataclass(frozen=True)
class Request:
    """The flags of `docscore shift`."""

    pages: str
    output: str
    shifts: tuple[str, ...] = ()
    seed: int = 0
    copies: int = SHUFFLED_COPIES
    add: bool = False
    class_field: str | None = None
    merge_distance: tuple[float, float] | None = None
    predictions: str | None = None
    model: str | None = None
    settings: Settings = field(default_factory=Settings)
    images: ImageUse = "keep"
    font: str | None = None
    backgrounds: str | None = None
    embedding_model: str = EMBEDDING_MODEL
    masked_lm: str = MASKED_LM

    def language_model(self, kind: str) -> str | None:
        return {"embedding": self.embedding_model, "masked-lm": self.masked_lm}.get(kind)


@dataclass(frozen=True)
class ShiftJob:
    request: Request
    shifts: tuple[Shift, ...]
    source: PageFiles
    output: Output
    photographs: tuple[str, ...]
    prediction_tasks: tuple[ReadTask, ...]


def plan_job(request: Request) -> ShiftJob:
    """Check all that can be checked before any work is done."""
    if not request.output.strip():
        raise UsageError("--output is empty.")
    shifts = parse_shifts(request.shifts, request.copies)
    moving = any(shift.kind == "move" for shift in shifts) or (not shifts and request.predictions)
    adding = request.add or bool(moving)
    output = Output(storage.absolute(request.output), uuid.uuid4().hex, adding)
    source = plan_source(request.pages, output, request.images)
    pictured = source.pictured
    shifts = shifts or parse_shifts(_default_kinds(request, pictured), request.copies)
    kinds = {shift.kind for shift in shifts}

    _check_flags(request, kinds, pictured)
    if request.class_field is not None:
        source.check_class_column(request.class_field)
    output.check(moving=bool(moving))
    if pictured:
        extras.require("images", "Shifting page images (--images drop leaves them out)")
        from .images import load_font

        load_font(request.font)
    photographs = _list_photographs(request.backgrounds) if request.backgrounds else ()
    tasks: tuple[ReadTask, ...] = ()
    if request.predictions:
        tasks = stability.plan(request.predictions, output, request.settings, request.model)
    for kind in sorted(kinds):
        if model := request.language_model(kind):
            language.load(kind, model)
    return ShiftJob(request, shifts, source, output, photographs, tasks)


def _default_kinds(request: Request, pictured: bool) -> list[str]:
    if request.predictions:
        return ["move"]
    available = {"background": request.backgrounds, "warp": pictured}
    return [*_PLAIN_KINDS, *(kind for kind in available if available[kind])]


def _check_flags(request: Request, kinds: set[str], pictured: bool) -> None:
    if "move" in kinds and not request.predictions:
        raise UsageError(
            "The shift move needs --predictions: your model's, on the shuffled copies. "
            "Make those first, with --shift shuffle."
        )
    if "background" in kinds and not request.backgrounds:
        raise UsageError("The shift background needs --backgrounds, a folder of photographs.")
    if "background" in kinds and not pictured:
        raise UsageError(
            "The shift background needs images. Give the pages an `image` column, "
            "or draw them from their words with --images render."
        )
    for flag, given, kind in (
        ("--predictions", request.predictions, "move"),
        ("--model", request.model, "move"),
        ("--backgrounds", request.backgrounds, "background"),
        ("--merge-distance", request.merge_distance, "merge"),
        ("--embedding-model", request.embedding_model != EMBEDDING_MODEL, "embedding"),
        ("--masked-lm", request.masked_lm != MASKED_LM, "masked-lm"),
    ):
        if given and kind not in kinds:
            raise UsageError(f"{flag} serves only the shift {kind}. Add --shift {kind}.")
    if not all(0 <= side < float("inf") for side in request.merge_distance or ()):
        raise UsageError("--merge-distance takes two numbers of 0 or more.")


def _list_photographs(folder: str) -> tuple[str, ...]:
    paths = tuple(
        file.path
        for file in storage.list_files(storage.absolute(folder))
        if file.path.lower().endswith(_PHOTOGRAPHS) and not file.path.split("/")[-1].startswith(".")
    )
    if not paths:
        raise UsageError(f"--backgrounds: {folder} holds no {', '.join(_PHOTOGRAPHS)} file.")
    return paths

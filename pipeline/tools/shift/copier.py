"""Applying each kind of shift to some pages. Their images, if any, follow their words."""

from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa

from . import language, layout, stability, text
from .draws import Draws
from .job import ShiftJob
from .kinds import KINDS, Shift
from .pages import Content, Pages
from .warp import Warp


class Copier:
    """`images` is imported only where there are some, since Pillow is an extra."""

    def __init__(self, job: ShiftJob, pages: Pages, predictions: Sequence[pa.RecordBatch]) -> None:
        self._job, self._pages, self._predictions = job, pages, predictions
        self.original = pages.content
        if job.request.images == "render":
            from .images import load_font, render

            self.original = replace(
                pages.content, images=render(pages, load_font(job.request.font))
            )

    def shifted(self, shift: Shift, copy: int) -> Content:
        if shift.strength == 0:
            return self.original
        draws = Draws(self._job.request.seed, shift.kind, copy)
        change = {"text": self._text, "layout": self._layout, "image": self._image}
        return change[KINDS[shift.kind].group](shift.strength, draws)

    def _text(self, strength: float, draws: Draws) -> Content:
        request, pages, before = self._job.request, self._pages, self.original
        if model := request.language_model(draws.kind):
            texts = text.swap_words(pages, strength, draws, language.load(draws.kind, model))
        else:
            texts = text.edit_characters(pages, strength, draws)
        if before.images is None:
            return replace(before, texts=texts)
        from .images import load_font, retype

        return Content(texts, before.boxes, retype(pages, before, texts, load_font(request.font)))

    def _layout(self, strength: float, draws: Draws) -> Content:
        request, pages, before = self._job.request, self._pages, self.original
        if draws.kind == "merge":  # as a coarser OCR would box the same image
            return replace(before, boxes=layout.merge(pages, strength, request.merge_distance))
        if draws.kind == "shuffle":
            boxes = layout.shuffle(pages, strength, draws)
        else:
            stable = stability.stable_entities(pages, self._predictions, request.settings)
            boxes = layout.move(pages, strength, draws, stable)
        if before.images is None:
            return replace(before, boxes=boxes)
        from .images import relocate

        return Content(before.texts, boxes, relocate(pages, before, boxes))

    def _image(self, strength: float, draws: Draws) -> Content:
        pages, before = self._pages, self.original
        warp = Warp.draw(pages, strength, draws)
        if before.images is None:
            return replace(before, boxes=warp.boxes(pages))
        from .images import bend, change_background

        if draws.kind == "warp":
            return Content(before.texts, warp.boxes(pages), bend(pages, before, warp))
        images = change_background(pages, before, strength, draws, self._job.photographs)
        return replace(before, images=images)

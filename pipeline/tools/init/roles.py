"""The role that each column of one side plays, as far as it has been found."""

from collections.abc import Callable, Mapping

from docscore.transforms.core.fields import Side, side_name
from docscore.transforms.read.names import CONFIDENCE_SUFFIX, fold

from .columns import SampledColumn
from .draft import Draft, quoted
from .words import best_named


class Roles:
    """One side's columns by the role that they play. Each choice is written to the draft."""

    def __init__(self, side: Side, columns: Mapping[str, SampledColumn], draft: Draft) -> None:
        self.side = side
        self.columns = columns
        self.names: dict[str, str] = {}
        self.draft = draft

    @property
    def flat(self) -> bool:
        """Whether header fields can only be top-level columns."""
        return not self.names.keys() & {"header", "field"}

    def column(self, role: str) -> SampledColumn | None:
        return self.columns.get(fold(self.names[role])) if role in self.names else None

    def has_confidence(self, column: SampledColumn) -> bool:
        return fold(column.name) + CONFIDENCE_SUFFIX in self.columns

    def spare(
        self, keep: Callable[[SampledColumn], bool] = lambda column: True
    ) -> list[SampledColumn]:
        taken = {*map(fold, self.names.values())}
        return [one for name, one in self.columns.items() if name not in taken and keep(one)]

    def give(self, role: str, name: str, why: str = "by its name") -> None:
        self.names[role] = name
        if fold(name) != role:
            self.draft.set((self.side, "columns"), role, name, why)

    def guess(self, role: str, name: str, why: str) -> None:
        self.give(role, name, f"a guess: {why}")
        self.draft.doubts.append(
            f"{quoted(name)} in the {side_name(self.side)} is taken for `{role}`: {why}."
        )

    def by_name(self, role: str, keep: Callable[[SampledColumn], bool], least: int = 1) -> bool:
        """Give the role to the column of that name, else to the best named of those kept."""
        names = [column.name for column in self.spare(keep)]
        own = [column.name for column in self.spare() if fold(column.name) == role]
        if name := own[0] if own else best_named(role, names, least):
            self.give(role, name)
        return bool(name)

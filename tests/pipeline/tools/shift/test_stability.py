import pytest

from tests.pipeline.tools.shift.study import (
    copy_labeled_words,
    read,
    receipt,
    refusal,
    shift,
    word,
    write,
)

PAGE = receipt(0, rows=1)
FIELDS = {"order", "description", "price", "total"}


class Study:
    def __init__(self, folder, page):
        self.page, self.folder = page, folder
        self.pages, self.output = write(folder / "in.parquet", [page]), folder / "out"
        shift(self.pages, self.output, "--shift", "shuffle", "--copies", 3)
        self.answers = copy_labeled_words(read(self.output / "pages"))

    def moved(self, answers, *flags):
        predictions = write(self.folder / "answers.parquet", answers)
        shift(self.pages, self.output, "--predictions", predictions, *flags)
        (after,) = read(self.output / "pages/move")
        return {
            old["field"]
            for old, new in zip(self.page["words"], after["words"], strict=True)
            if old != new
        }

    def altered(self, name, copies, **change):
        return [
            row | change if row["field"] == name and row["document_id"][-1] in copies else row
            for row in self.answers
        ]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return Study(tmp_path_factory.mktemp("move"), PAGE)


def test_entities_that_were_always_right_move_and_the_shuffled_copies_stay(study):
    assert study.moved(study.answers) == FIELDS
    assert len(read(study.output / "pages/shuffle")) == 3


@pytest.mark.parametrize("change", [{"field": "tax"}, {"value": "1"}, {"value": None}])
def test_one_other_prediction_keeps_an_entity_in_place(study, change):
    assert study.moved(study.altered("total", "2", **change)) == FIELDS - {"total"}


def test_a_prediction_that_is_always_the_same_mistake_never_changed(study):
    assert study.moved(study.altered("total", "123", field="tax")) == FIELDS


def test_an_entity_that_was_never_found_stays(study):
    assert study.moved(study.altered("total", "123", value=None)) == FIELDS - {"total"}


def test_another_spelling_is_the_same_prediction(study):
    respelled = PAGE["words"][-1]["text"].replace(".", ",") + "00"
    assert study.moved(study.altered("total", "2", value=respelled)) == FIELDS


def test_one_copy_shows_nothing(study):
    assert study.moved([row for row in study.answers if row["document_id"].endswith("1")]) == set()


def test_every_model_must_be_steady_unless_one_is_named(study):
    shaky = [row | {"model_version": "shaky"} for row in study.altered("order", "3", field="tax")]
    assert study.moved(study.answers + shaky) == FIELDS - {"order"}
    assert study.moved(study.answers + shaky, "--model", "reader") == FIELDS


def test_an_equal_text_elsewhere_does_not_unsettle_an_entity(tmp_path):
    cash = word(PAGE["words"][-1]["text"], (290, 370, 350, 390), "cash")
    study = Study(tmp_path, PAGE | {"words": [*PAGE["words"], cash]})
    assert study.moved(study.altered("cash", "2", field="tax")) == FIELDS


def test_predictions_on_other_documents_are_refused(study, tmp_path):
    originals = write(tmp_path / "a.parquet", copy_labeled_words([PAGE]))
    assert "no prediction on a shuffled copy" in refusal(
        study.pages, study.output, "--predictions", originals
    )

from collections import Counter
from datetime import datetime, time

import pytest

from docscore.transforms.core.errors import DocscoreError
from docscore.transforms.core.fields import Model
from docscore.transforms.publish import guards
from docscore.transforms.publish.pieces import DayCounts
from tests.transforms.publish.nights import day, label, labels, prediction, predictions


@pytest.mark.parametrize(
    ("documents", "rejected", "passes"),
    [(1, 10, True), (1, 11, False), (1980, 20, True), (1979, 21, False)],
)
def test_rejects_must_pass_both_ten_and_the_rate(documents, rejected, passes):
    days = {day(0): DayCounts(Counter({Model("v1", False): documents}), rejected=rejected)}
    if passes:
        guards.check_rejects(days, 0.01)
    else:
        with pytest.raises(DocscoreError, match=f"{rejected} of {documents + rejected:,}"):
            guards.check_rejects(days, 0.01)


def test_confidences_in_percent_fail_the_run_and_name_the_setting(nights):
    nights.write(labels(12) + labels(3, 1), predictions(12, confidence=90) + predictions(3, 1))
    message = nights.refused()
    assert "2026-03-02: 12 of 12 documents" in message
    assert "confidence_scale" in message
    assert f"in {nights.predicted}/part.parquet" in message


def test_a_few_rejects_are_published_and_an_undatable_one_takes_the_last_day(nights):
    bad = [prediction(8, confidence=7), prediction(9, processed_at=None)]
    nights.write(labels(3), predictions(3) + predictions(2, 1) + bad)
    assert nights.json("--end-date", day(9))["counts"]["rejected"] == 2
    assert [row["document_id"] for row in nights.rows("rejects", 0)] == ["0-8"]
    assert [row["document_id"] for row in nights.rows("rejects", 1)] == ["0-9"]


def test_a_run_that_scores_nothing_fails(nights):
    nights.write(labels(2), predictions(2))
    assert "no predictions on 2026-03-07" in nights.refused("--date", day(5))
    nights.write(predicted=predictions(2, confidence=-1))
    assert "every document was rejected (2 in all)" in nights.refused()


def test_sides_with_no_id_in_common_are_named_with_a_sample_of_each(nights):
    nights.write([label(0, document_id="INV-7")], predictions(1))
    assert "no id in common: a label has 'INV-7' and a prediction has '0-0'" in nights.refused()


def test_a_night_whose_labels_are_yet_to_come_is_published(nights):
    nights.write(labels(3), predictions(3) + predictions(4, 1))
    result = nights.json("--date", day(1))
    assert (result["counts"]["documents"], result["headline"]["q"]) == (4, None)
    assert any("label" in note and "yet" in note for note in result["notes"])


def test_labels_dated_by_something_else_stop_the_run(nights):
    nights.write(labels(3, processed_at=datetime.combine(day(2), time())), predictions(3))
    assert "3 of the 3 dated labels" in nights.refused(exit_code=2)


def test_stragglers_do_not_replace_the_day_before(nights):
    nights.write(labels(30), predictions(30)).run()
    nights.write(labels(30) + labels(5, 1), predictions(3) + predictions(5, 1))
    assert "2026-03-02: 30 documents would become 3" in nights.refused()
    assert "30 documents would become 3" in nights.refused("--dry-run")

    nights.run("--date", day(1))
    assert (len(nights.rows("documents", 0)), len(nights.rows("documents", 1))) == (30, 5)
    nights.run("--replace")
    assert len(nights.rows("documents", 0)) == 3


def test_a_day_may_lose_a_tenth_and_no_more(nights):
    nights.write(labels(20), predictions(20)).run()
    assert "20 labels would become 17" in nights.write(labels(17)).refused()
    assert nights.write(labels(18), predictions(18)).json()["counts"]["documents"] == 18


def test_no_model_version_is_dropped_and_a_shadow_hides_no_loss(nights):
    rare = [prediction(0, model_version="rare", shadow=False)]
    nights.write(labels(20), predictions(20, shadow=False) + rare).run()
    assert "version 'rare' would be dropped" in nights.write(None, predictions(21)).refused()
    shadow = predictions(20, model_version="v2", shadow=True)
    nights.write(None, predictions(10, shadow=False) + rare + shadow)
    assert "21 live documents would become 11" in nights.refused()


def test_predictions_that_come_late_may_end_the_rows_of_no_model(nights):
    nights.write(labels(4, processed_at=datetime.combine(day(0), time())), predictions(2))
    assert nights.json()["counts"]["no_prediction"] == 2
    assert nights.write(None, predictions(4)).json()["counts"]["no_prediction"] == 0


def test_dated_labels_do_not_hide_that_stragglers_would_replace_a_day(nights):
    nights.write(labels(20, processed_at=day(0)), predictions(20)).run()
    nights.write(predicted=predictions(3))
    assert "20 live predictions would become 3" in nights.refused()


def test_old_documents_that_are_sent_again_or_replayed_do_not_stop_the_night(nights):
    again = {"processed_at": datetime.combine(day(1), time(12))}
    replayed = predictions(12, model_version="v2", shadow=True, **again)
    live = [prediction(0, shadow=False, **again), *predictions(3, 1, shadow=False)]
    nights.write(labels(12, processed_at=day(0)), live + replayed)
    assert nights.json("--date", day(1))["counts"]["labeled"] == 13

from click.testing import CliRunner

from docscore.cli import main
from tests.transforms.publish.nights import Nights, day, label, prediction


def ack(*arguments, exit_code=0):
    result = CliRunner().invoke(main, ["ack", *arguments], catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return " ".join(result.output.split())


def write(nights, number, faults):
    truth = [label(n, number) for n in range(90)]
    answers = [prediction(n, number, customer="abc"[n % 3]) for n in range(90)]
    for row in answers:
        row["header"] |= faults.get(row["customer"], {})
    nights.write(truth, answers, name=f"day-{number}")


def test_one_change_becomes_the_norm_and_all_else_is_still_watched(tmp_path):
    nights, first, second = Nights(tmp_path), {"a": {"po": "B"}}, {"b": {"total": "99.9"}}
    config = nights.config('slices = ["customer"]\n[monitor]\nmin_days = 3')
    for number in range(14):
        write(nights, number, first if number > 4 else {})
    [alert] = nights.json(config, f"--end-date={day(5)}")["alerts"]
    assert alert["alert_id"] in ack(nights.output)
    assert alert["alert_id"] in ack(nights.output, "nonsense", exit_code=2)
    assert "Accepted" in ack(nights.output, alert["alert_id"].upper())
    assert "accepted before" in ack(nights.output, alert["alert_id"])
    assert ack(nights.output) == "No alert is open."

    record = nights.json(config, f"--date={day(6)}", "--lookback=3", "--fail-on-alert")
    assert record["alerts"] == []
    write(nights, 7, first | second)
    [other] = nights.json(config, f"--date={day(7)}")["new_alerts"]
    assert (other["slice_value"], other["field"]) == ("b", "total")

    write(nights, 13, {"a": {"po": "B", "total": "99.9"}})
    record = nights.json(config, f"--start-date={day(8)}")
    assert [(a["date"], a["slice_value"], a["field"]) for a in record["new_alerts"]] == [
        (str(day(13)), "a", "total")
    ]


def test_a_folder_without_tables_and_a_damaged_file_are_named(tmp_path):
    assert "holds no tables" in ack(str(tmp_path), "abc", exit_code=2)
    (tmp_path / "_acks").mkdir()
    (tmp_path / "_acks" / "abc.json").write_text("{")
    assert "abc.json is not a file" in ack(str(tmp_path), exit_code=1)


def test_a_fault_that_begins_with_a_new_threshold_is_an_alert(tmp_path):
    nights, settings = Nights(tmp_path), 'slices = ["customer"]\n[monitor]\nmin_days = 3\n'
    for number in range(5):
        write(nights, number, {"a": {"po": "B"}} if number == 4 else {})
    nights.run(nights.config(settings), f"--end-date={day(3)}")
    record = nights.json(
        nights.config(f"{settings}[automation]\nthreshold = 0.95"), f"--date={day(4)}"
    )
    assert [(a["slice_value"], a["field"]) for a in record["new_alerts"]] == [("a", "po")]
    assert record["notices"][0]["signal"] == "settings_changed"

"""The real job on a real Spark master with two worker processes."""

import json
import signal
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from deltalake import DeltaTable, write_deltalake

from benchmarks.orders import Shape, write_orders
from benchmarks.spark import environment
from tests.deploy.cluster import SparkRun
from tests.deploy.places import tool
from tests.transforms.publish.nights import FIRST, Nights, assert_same_tables, labels, predictions
from tests.transforms.read.sources.saving import in_every_format
from tests.transforms.read.sources.tables import documents, new_iceberg

pytestmark = pytest.mark.external

DOCUMENTS = 12_000
BLOCKS = 100_000  # bytes; every other shuffle of the graph is much smaller


class Orders(Nights):
    def __init__(self, root, output):
        super().__init__(root, output)
        self.truth, self.predicted = f"{root}/ground_truth", f"{root}/predictions"

    def arguments(self, *flags):
        return super().arguments(self.config('slices = ["customer"]'), *flags)


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    root = tmp_path_factory.mktemp("orders")
    write_orders(root, DOCUMENTS, Shape(days=3, customers=3, partitioned=True))
    orders = Orders(root, "local")
    assert orders.json()["counts"]["labeled"] == DOCUMENTS
    return orders


@pytest.fixture(scope="module")
def undisturbed(local, tmp_path_factory):
    orders = Orders(local.root, "undisturbed")
    run = SparkRun(tmp_path_factory.mktemp("spark"), "local.sh", orders.arguments("--json")[1:])
    assert run.exit_code == 0, run.stderr
    return orders, run


def assert_nothing_is_left(run):
    assert len(run.processes("master and workers")) >= 3
    assert run.survivors() == []
    assert list(run.temporary.glob("docscore-*")) == []


def test_the_tables_equal_the_local_runners(local, undisturbed):
    orders, run = undisturbed
    assert json.loads(run.stdout)["counts"]["labeled"] == DOCUMENTS
    assert_same_tables(orders.tables(), local.tables())
    assert orders.leftovers() == []


def test_reading_and_scoring_spread_over_tasks(undisturbed):
    _, run = undisturbed
    stages = run.stages()
    [reading] = filter(None, ([task for task in tasks if task[2] > BLOCKS] for tasks in stages))
    [scoring] = filter(None, ([task for task in tasks if task[1] > BLOCKS] for tasks in stages))
    assert len(reading) >= 3
    assert len(scoring) >= 2
    assert len({executor for executor, _, _ in reading + scoring}) == 2
    assert len(run.processes("Python workers")) == 2  # one for each executor, not for each task


def test_everything_listens_on_loopback_only(undisturbed):
    _, run = undisturbed
    roles = ("master and workers", "driver", "executors")
    assert run.listening == {(role, "127.0.0.1") for role in roles}


def test_the_cluster_is_stopped(undisturbed):
    assert_nothing_is_left(undisturbed[1])


def test_killing_an_executor_changes_no_result(local, tmp_path):
    orders = Orders(local.root, "killed")

    def kill_once_scoring_has_written(run):
        if not any(Path(orders.output).glob("_staging/*/*")):
            return False
        busiest = max(run.processes("Python workers"), key=lambda worker: worker.cpu_times().user)
        busiest.parent().kill()
        return True

    run = SparkRun(tmp_path, "local.sh", orders.arguments()[1:], kill_once_scoring_has_written)

    assert run.exit_code == 0, run.stderr
    assert run.events("ExecutorRemoved")
    assert_same_tables(orders.tables(), local.tables())
    assert [path.name for path in Path(orders.output, "_runs").iterdir()] == ["000001.json"]
    assert_nothing_is_left(run)


def test_every_format_is_read_by_the_executors(tmp_path):
    nights, expected = Nights(tmp_path), Nights(tmp_path, "expected")
    correct = in_every_format(nights)
    new_iceberg(f"{nights.truth}/iceberg", documents("ab").schema).append(documents("ab"))
    write_deltalake(f"{nights.predicted}/delta", documents("abc"))
    DeltaTable(f"{nights.predicted}/delta").delete("total = 'c'")
    expected.run(f"--date={FIRST}")

    run = SparkRun(tmp_path / "spark", "local.sh", nights.arguments(f"--date={FIRST}")[1:])

    assert run.exit_code == 0, run.stderr
    assert sum(row["correct"] for row in nights.rows("documents")) == correct + 2
    assert_same_tables(nights.tables(), expected.tables())


def test_a_guard_fails_the_run_in_its_own_words(tmp_path):
    nights = Nights(tmp_path).write(labels(30), predictions(30))
    nights.run()
    before = nights.tables()
    message = nights.write(labels(10), predictions(10)).refused()

    run = SparkRun(tmp_path / "spark", "local.sh", nights.arguments()[1:])

    assert run.exit_code == 1
    assert run.stderr.endswith(message[message.index("Error: ") :])
    assert "Traceback" not in run.stderr
    assert nights.tables() == before
    assert_nothing_is_left(run)


def test_ctrl_c_stops_the_cluster(local, tmp_path):
    def interrupt_once_python_works(run):
        if not run.processes("Python workers"):
            return False
        run.script.send_signal(signal.SIGINT)
        return True

    arguments = Orders(local.root, "interrupted").arguments()[1:]
    run = SparkRun(tmp_path, "local.sh", arguments, interrupt_once_python_works)

    assert run.exit_code == 130
    assert_nothing_is_left(run)


@pytest.mark.parametrize(
    ("script", "arguments", "exit_code", "words"),
    [
        ("local.sh", ["--help"], 0, "--lookback"),
        ("local.sh", ["--output=out", "--no-wait"], 2, "Leave out --no-wait"),
        ("submit.sh", ["--output=out"], 2, "[SPARK-SUBMIT ARGS] --"),
        ("submit.sh", ["--master=nowhere", "--", "--output=out"], 1, "driver did not start"),
    ],
)
def test_a_wrong_call_is_explained(tmp_path, script, arguments, exit_code, words):
    run = SparkRun(tmp_path, script, arguments)
    assert run.exit_code == exit_code
    assert words in run.stdout + run.stderr
    assert run.survivors() == []


def test_a_jar_for_spark_submit_holds_the_day_that_it_was_built_for(tmp_path):
    today = (datetime.now(UTC).date() - FIRST).days
    days = range(today - 2, today + 2)
    nights, expected = Nights(tmp_path), Nights(tmp_path, "expected")
    for on in days:
        nights.write(labels(20, on), predictions(20, on), name=str(on))
    flags = nights.arguments("--date=yesterday", "--output_executable_path=job.jar")[1:]

    built = SparkRun(tmp_path / "build", "submit.sh", ["--master", "local", "--", *flags])
    assert built.exit_code == 0, built.stderr
    assert nights.files() == {}

    spark = tool("spark-*/bin/spark-submit")
    submit = [spark, "--master", "local[2]", "--conf", "spark.ui.enabled=false"]
    submit += ["--class", "org.apache.beam.runners.spark.SparkPipelineRunner", "build/job.jar"]
    variables = environment(SPARK_HOME=spark.parents[1], SPARK_LOCAL_IP="127.0.0.1")
    done = subprocess.run(submit, cwd=tmp_path, env=variables, capture_output=True, timeout=600)
    assert done.returncode == 0, done.stderr.decode()[-3000:]

    record = json.loads(nights.files()["_runs/000001.json"])
    yesterday = datetime.fromisoformat(record["started_at"]).date() - timedelta(1)
    assert list(record["days"]) == [str(yesterday)]
    expected.run(f"--date={yesterday}")
    assert_same_tables(nights.tables(), expected.tables())

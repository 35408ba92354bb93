"""The DAG, on real Airflow with SQLite."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import crawlrank
from crawlrank.pipeline.runs.metadata import MEASURE_STAGES, Stage
from tests.pipeline.schedule.crawls import DAG_FILE, configure, deliver, latest, pages_in, started_from

TASKS = [
    "wait_for_dump",
    "choose_previous",
    *(stage for stage in Stage if stage not in MEASURE_STAGES),
    "write_database",
]
JANUARY, FEBRUARY, MARCH, APRIL = (
    "2026-01-01T00:00Z",
    "2026-02-01T00:00Z",
    "manual:2026-03-17T09:30Z",
    "2026-04-01T00:00Z",
)


def python(folder, *arguments, **variables):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("AIRFLOW")} | {
        "AIRFLOW_HOME": str(folder / "airflow"),
        "AIRFLOW__CORE__DAGS_FOLDER": str(DAG_FILE.parent),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
    }
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        env=environment | {name: str(value) for name, value in variables.items()},
        cwd=folder,
        capture_output=True,
        text=True,
        timeout=600,
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("dag")


@pytest.fixture(scope="module")
def runs(folder):
    """Two good months, of which the first meets a passing fault; then a broken dump; then none."""
    config = configure(folder, quiet="0.1s", timeout="4s", retries=1, database="crawl.lbug")
    deliver(folder, "2026-01", 50)
    deliver(folder, "2026-02", 55)
    deliver(folder, "2026-03", 55, extra="cut-short")
    driver, results = Path(__file__).with_name("airflow_driver.py"), folder / "states.json"
    done = python(folder, driver, DAG_FILE, results, JANUARY, FEBRUARY, MARCH, APRIL, CRAWLRANK_CONFIG=config)
    (folder / "airflow.log").write_text(done.stdout + done.stderr)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return json.loads(results.read_text())


def test_the_second_period_starts_from_the_first(runs, folder):
    assert runs[JANUARY]["state"] == "success"
    assert runs[FEBRUARY] == {"state": "success", "tasks": {name: ["success", 1] for name in TASKS}}
    assert started_from(crawlrank.open_run(folder / "runs/2026-01")) is None
    assert started_from(crawlrank.open_run(folder / "runs/2026-02")) == "2026-01"


def test_a_retry_resumes(runs, folder):
    assert runs[JANUARY]["tasks"]["structure"] == ["success", 2]
    assert crawlrank.open_run(folder / "runs/2026-01").summary["reused"] == ["ingest", "partition", "structure", "rank"]


def test_a_broken_dump_fails_at_once_and_leaves_the_last_good_results(runs, folder):
    assert runs[MARCH]["state"] == "failed"
    assert runs[MARCH]["tasks"]["ingest"] == ["failed", 1]
    assert {runs[MARCH]["tasks"][name][0] for name in TASKS[3:]} == {"upstream_failed"}
    assert "2026-03/links.csv, line 112" in (folder / "airflow.log").read_text()
    assert latest(folder) == "2026-02"
    assert len(crawlrank.open_run(folder / "runs/latest").ranks) == pages_in(folder / "crawl.lbug") == 55


def test_a_missing_dump_times_out(runs):
    assert runs[APRIL]["state"] == "failed"
    assert runs[APRIL]["tasks"]["wait_for_dump"] == ["failed", 1]


DESCRIBE = """
import json, runpy, sys
dag = runpy.run_path(sys.argv[1])["dag"]
dag.validate()
print(json.dumps({
    "imported": sorted({name.partition(".")[0] for name in sys.modules}),
    "engine": "crawlrank.pipeline.stages.runner" in sys.modules,
    "order": [each.task_id for each in dag.topological_sort()],
    "mode": dag.get_task("wait_for_dump").mode,
    "timing": [dag.dag_id, dag.timetable.expression, dag.catchup, dag.start_date and dag.start_date.isoformat()],
}))
"""


@pytest.mark.parametrize("shipped", [True, False])
def test_parsing_imports_nothing_heavy(tmp_path, shipped):
    schedule = {"name": "weekly", "every": "week", "timezone": "Europe/Paris", "catch_up_from": "2026-01-05"}
    config = "" if shipped else configure(tmp_path, {"site": "example.com"}, database="crawl.lbug", **schedule)
    done = python(tmp_path, "-c", DESCRIBE, DAG_FILE, CRAWLRANK_CONFIG=config)
    assert done.returncode == 0, done.stderr
    found = json.loads(done.stdout.splitlines()[-1])
    assert "crawlrank" in found["imported"] and not found["engine"]
    assert not {"numba", "numpy", "pandas", "pyarrow", "dask", "scipy", "ladybug"} & set(found["imported"])
    assert (found["order"], found["mode"]) == (TASKS[:-1] if shipped else TASKS, "reschedule")
    assert found["timing"] == (
        ["crawlrank", "0 0 1 * *", False, None]
        if shipped
        else ["weekly", "0 0 * * 1", True, "2026-01-04T23:00:00+00:00"]
    )


def test_without_airflow_the_message_has_the_install_command(tmp_path):
    done = python(
        tmp_path, "-c", "import runpy, sys; sys.modules['airflow'] = None; runpy.run_path(sys.argv[1])", DAG_FILE
    )
    assert "pip install '.[airflow]'" in done.stderr.splitlines()[-1]

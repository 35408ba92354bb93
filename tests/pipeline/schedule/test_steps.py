"""Scheduled runs, without Airflow."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from pathlib import Path

import ladybug
import pytest

import crawlrank
from crawlrank import CheckError, CrawlrankError, InputError
from crawlrank.pipeline.messages.progress import Progress
from crawlrank.pipeline.runs.run_folder import RunFolder
from crawlrank.pipeline.schedule.retries import is_final
from crawlrank.pipeline.schedule.standalone import run_period
from crawlrank.pipeline.schedule.steps import PeriodRun
from crawlrank.pipeline.settings.periods import Period
from crawlrank.pipeline.stages import runner
from tests.oracles import ROOT, command
from tests.pipeline.engines.test_cluster import s3 as s3
from tests.pipeline.schedule.crawls import configure, deliver, latest, pages_in, started_from


def steps(period):
    return PeriodRun("config.yaml", Period.named(period))


def ranked(period, pages=50):
    deliver(".", period, pages)
    run_period(run := steps(period), Progress())
    return crawlrank.open_run(run.settings.out)


def test_a_backfill_starts_from_an_earlier_period_and_moves_nothing_back(here):
    configure(here, database="crawl.lbug")
    assert started_from(ranked("2026-01", 50)) is None
    assert started_from(ranked("2026-03", 56)) == "2026-01"
    assert started_from(ranked("2026-02", 53)) == "2026-01"
    assert started_from(ranked("2025-12", 20)) is None
    assert (latest(here), pages_in("crawl.lbug")) == ("2026-03", 56)
    assert started_from(ranked("2026-03", 57)) == "2026-02"
    assert (latest(here), pages_in("crawl.lbug")) == ("2026-03", 57)


def test_periods_run_side_by_side(here):
    configure(here, database="crawl.lbug")
    with ThreadPoolExecutor(4) as pool:
        runs = list(pool.map(ranked, ["2026-04", "2026-03", "2026-02", "2026-01"], [54, 53, 52, 51]))
    assert [run.summary["nodes"] for run in runs] == [54, 53, 52, 51]
    assert (latest(here), pages_in("crawl.lbug")) == ("2026-04", 54)


def test_a_period_that_is_overtaken_while_it_waits_for_the_database_leaves_it(here):
    configure(here, database="crawl.lbug")
    deliver(here, "2026-01")
    deliver(here, "2026-02")
    january = steps("2026-01")
    january.advance(None, "publish", Progress())
    with ThreadPoolExecutor(1) as pool, january.periods.lock("database"):
        written = pool.submit(january.write_database)
        time.sleep(0.7)
        steps("2026-02").advance(None, "publish", Progress())
    assert written.result() is False and not Path("crawl.lbug").exists()


def test_scores_are_written_onto_existing_nodes(here):
    with ladybug.Database("own.lbug", buffer_pool_size=1 << 27) as database, ladybug.Connection(database) as connection:
        connection.execute("CREATE NODE TABLE Other(id INT64 PRIMARY KEY)")
        connection.execute("CREATE NODE TABLE Doc(id INT64 PRIMARY KEY, url STRING)")
        connection.execute("UNWIND range(0, 49) AS n CREATE (:Doc {id: n, url: 'p' + CAST(n AS STRING)})")
    configure(here, database="own.lbug", database_action="write", database_node="Doc", database_key="url")
    ranked("2026-01")
    assert pages_in("own.lbug") == 50


def test_a_failed_gate_publishes_nothing_and_is_no_baseline(here, caplog):
    configure(here, database="crawl.lbug")
    ranked("2026-01")
    with pytest.raises(CheckError, match=r"gate failed against .*2026-01"):
        ranked("2026-02", 10)
    assert "Trying again" not in caplog.text
    assert (latest(here), pages_in("crawl.lbug")) == ("2026-01", 50)
    assert started_from(ranked("2026-03")) == "2026-01"


def test_a_retry_resumes_with_the_same_previous_period(here, monkeypatch):
    configure(here)
    ranked("2026-01")

    def interrupted(*_):
        monkeypatch.setattr(runner, "crosscheck", real)
        ranked("2026-02")
        raise OSError("the disk went away")

    real = runner.crosscheck
    monkeypatch.setattr(runner, "crosscheck", interrupted)
    march = ranked("2026-03")
    assert started_from(march) == "2026-01" and "rank" in march.summary["reused"]


def test_a_busy_folder_is_worth_a_retry(here):
    configure(here)
    deliver(here, "2026-01")
    with RunFolder("runs/2026-01").claimed(), pytest.raises(InputError) as busy:
        steps("2026-01").advance(None, "ingest", Progress())
    assert not is_final(busy.value)


def test_a_database_that_is_open_elsewhere_is_worth_a_retry(here):
    configure(here, database="crawl.lbug")
    ranked("2026-01")
    hold = "import ladybug; held = ladybug.Database('crawl.lbug', buffer_pool_size=1 << 27); print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", hold], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        with pytest.raises(CrawlrankError) as busy:
            steps("2026-01").write_database()
        holder.communicate(b"\n")
    assert not is_final(busy.value)


def test_a_dump_that_changes_as_it_is_read_is_worth_a_retry(here, monkeypatch):
    configure(here)
    deliver(here, "2026-01")
    real = runner.ingest

    def ingest_and_deliver_again(*arguments):
        result = real(*arguments)
        deliver(here, "2026-01", 60)
        return result

    monkeypatch.setattr(runner, "ingest", ingest_and_deliver_again)
    with pytest.raises(InputError) as changed:
        steps("2026-01").advance(None, "ingest", Progress())
    assert not is_final(changed.value)


def test_a_dump_is_complete_once_it_stops_changing(here):
    configure(here, quiet="0.5s")
    assert "no such file" in steps("2026-01").reason_to_wait()
    Path("dumps/2026-01").mkdir(parents=True)
    assert "no data files" in steps("2026-01").reason_to_wait()
    for pages in 10, 50:
        os.utime(deliver(here, "2026-01", pages) / "links.csv", (0, 0))  # as a copy that keeps dates would
        assert "unchanged for 0 s" in steps("2026-01").reason_to_wait()
        time.sleep(0.5)
    assert steps("2026-01").reason_to_wait() is None
    deliver(here, "2026-01", 10)
    with pytest.raises(CrawlrankError, match="has changed since this run began") as changed:
        steps("2026-01").advance(None, "publish", Progress())
    assert not is_final(changed.value)


def test_a_dump_waits_for_its_marker(here):
    configure(here, marker="dumps/{period}/_SUCCESS", inputs="dumps/{period}/*.csv")
    dump = deliver(here, "2026-01")
    assert "_SUCCESS is not there" in steps("2026-01").reason_to_wait()
    (dump / "_SUCCESS").touch()
    assert steps("2026-01").reason_to_wait() is None
    (dump / "links.csv").unlink()
    assert "no file matches" in steps("2026-01").reason_to_wait()


def test_a_marker_is_never_read_as_links(here):
    configure(here, marker="dumps/{period}/DONE")
    (deliver(here, "2026-01") / "DONE").touch()
    with pytest.raises(InputError, match="would be read as part of the dump"):
        steps("2026-01").reason_to_wait()


def test_a_folder_named_latest_is_left_alone(here):
    configure(here)
    Path("runs/latest").mkdir(parents=True)
    ranked("2026-01")
    assert not Path("runs/latest").is_symlink()
    assert json.loads(Path("runs/latest.json").read_text()) == {"period": "2026-01", "run": f"{here}/runs/2026-01"}


def test_on_s3(here, s3):
    dumps = "s3://crawls/dumps/{period}"
    configure(here, inputs=dumps, marker=f"{dumps}/_SUCCESS", out="s3://crawls/monthly", quiet="0.1s")
    for period, previous in ("2026-01", None), ("2026-03", "2026-01"), ("2026-02", "2026-01"):
        s3.put_file(str(deliver(here, period) / "links.csv"), f"crawls/dumps/{period}/links.csv")
        assert "_SUCCESS is not there" in steps(period).reason_to_wait()
        s3.pipe_file(f"crawls/dumps/{period}/_SUCCESS", b"")
        assert started_from(ranked(period)) == previous
    pointer = json.loads(s3.cat_file("crawls/monthly/latest.json"))
    assert pointer == {"period": "2026-03", "run": "s3://crawls/monthly/2026-03"}


@pytest.mark.parametrize(("day", "message"), [("2026-01-01", "timeout has passed"), ("January", "--date cannot be")])
def test_the_command_fails_with_a_message(here, day, message):
    done = command("scheduled", "--config", configure(here, timeout="0.2s"), "--date", day)
    assert done.returncode == 2 and message in done.stderr


def test_the_documented_cron_line(here):
    line = re.search(r"^0 0 1 \* \* (.*)", (ROOT / "docs/scheduled-runs.md").read_text(), re.MULTILINE)[1]
    line = re.split(r"(?<!\\)%", line)[0].replace(r"\%", "%")  # as cron reads it
    line = line.replace("/srv/crawl/.venv/bin", str(Path(sys.executable).parent)).replace("/srv/crawl", str(here))
    shutil.copytree(ROOT / "examples", "examples")
    shutil.copy(ROOT / "config.yaml", here)
    months = {f"{date.today():%Y-%m}"}
    subprocess.run(["sh", "-c", line], check=True, cwd=here.parent)
    assert Path("runs/monthly/latest").readlink().name in months | {f"{date.today():%Y-%m}"}

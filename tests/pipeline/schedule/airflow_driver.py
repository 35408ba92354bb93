"""Run the DAG for each logical date given, and save the states. One process spares Airflow's start-up."""

import json
import runpy
import sys
from datetime import datetime
from pathlib import Path

from airflow.utils import db

from crawlrank.pipeline.stages import runner


def fail_once(*arguments, real=runner.structure):
    runner.structure = real
    raise OSError("the disk went away")


def main(dag_file, results, *dates):
    db.initdb()
    dag, runs, runner.structure = runpy.run_path(dag_file)["dag"], {}, fail_once
    for date in dates:
        moment = datetime.fromisoformat(date.removeprefix("manual:"))
        run = dag.test(run_after=moment, logical_date=None if date.startswith("manual:") else moment)
        tasks = {each.task_id: (each.state, each.try_number) for each in run.get_task_instances()}
        runs[date] = {"state": run.state, "tasks": tasks}
    Path(results).write_text(json.dumps(runs))


if __name__ == "__main__":
    main(*sys.argv[1:])

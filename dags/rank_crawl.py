"""The Airflow DAG that ranks each period's crawl. CRAWLRANK_CONFIG names a config file other than the project's."""

import os
from pathlib import Path

from crawlrank.pipeline.schedule.dag import build_dag

dag = build_dag(os.environ.get("CRAWLRANK_CONFIG") or Path(__file__).resolve().parents[1] / "config.yaml")

"""A config file with a schedule, and dumps for its periods."""

import json
from pathlib import Path

import yaml

from tests.oracles import ROOT

DAG_FILE = ROOT / "dags/rank_crawl.py"


def configure(folder, settings=None, **schedule):
    defaults = {"inputs": "dumps/{period}", "out": "runs", "quiet": "0s", "poll": "0.1s", "retry_delay": "0s"}
    config = Path(folder) / "config.yaml"
    config.write_text(yaml.safe_dump({"max_link_change": 0.2, "schedule": defaults | schedule} | (settings or {})))
    return config


def deliver(folder, period, pages=50, extra=""):
    """A ring, in which every page also links to page 0."""
    dump = Path(folder) / "dumps" / period
    dump.mkdir(parents=True, exist_ok=True)
    rows = "".join(f"p{page},p{(page + 1) % pages}\np{page},p0\n" for page in range(pages))
    (dump / "links.csv").write_text(f"source,target\n{rows}{extra}")
    return dump


def latest(folder):
    period = json.loads((Path(folder) / "runs/latest.json").read_text())["period"]
    assert (Path(folder) / "runs/latest").readlink() == Path(period)
    return period


def started_from(run):
    """The period whose scores the solver was given, which the gates must have used too."""
    notes = [Path(note.rpartition(" ")[2]).name for note in run.summary["notes"] if note.startswith("warm start")]
    assert notes == ([Path(run.summary["gates"]["against"]).name] if run.summary["gates"] else [])
    return notes[0] if notes else None


def pages_in(database):
    import ladybug

    with ladybug.Database(str(database), buffer_pool_size=1 << 27) as opened, ladybug.Connection(opened) as connection:
        return connection.execute("MATCH (p) WHERE p.rank > 0 RETURN count(p)").get_next()[0]

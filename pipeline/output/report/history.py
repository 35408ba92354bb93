"""The page of a history: its charts, and its tables."""

from crawlrank.graphs.questions.change.history import History, history_charts
from crawlrank.pipeline.output.report.rendering import page

ROWS = 2000  # about so many in each table, whatever the number of periods


def history_page(history: History) -> str:
    limit = max(ROWS // history.summary["periods"], 1)
    tables = {name: history.arrow(name, limit).to_pylist() for name in history.TABLES}
    charts = history_charts(history)
    return page(
        "history.html", summary=history.summary, sentences=history.sentences(), limit=limit, charts=charts, **tables
    )

"""A crawl's findings, in plain sentences. Each is a headline and its explanation."""

from collections.abc import Iterator
from typing import Any

from crawlrank.graphs.questions.answer import counted, percent
from crawlrank.graphs.questions.survey import ReportRows
from crawlrank.pipeline.messages.printable import printable
from crawlrank.pipeline.output.report.rendering import shortened
from crawlrank.pipeline.output.report.site import SiteContents

Finding = tuple[str, str]
ROUGH_ERROR_BOUND = 1e-3  # above this, the report warns that the scores are rough


def findings(
    summary: dict[str, Any], top: ReportRows, dangling: ReportRows, traps: ReportRows, site: SiteContents | None
) -> Iterator[Finding]:
    """A site's audit comes first. It says what its dead ends are, so they get no finding of their own."""
    yield from _caveats(summary)
    if site:
        yield from ((printable(each["headline"]), printable(each["detail"])) for each in site.summary["findings"])
    yield _top_pages(summary, top)
    if not site:
        yield _dangling(summary, dangling)
    yield _traps(summary, traps, is_site=site is not None)
    if not summary["irreducible"]:
        yield _core(summary)
    yield _undamped(summary)


def _caveats(summary: dict[str, Any]) -> Iterator[Finding]:
    """What changes the meaning of all the rest."""
    settings = summary["settings"]
    if summary["error_bound"] > ROUGH_ERROR_BOUND:
        yield "These scores are rough.", f"Their errors may total {summary['error_bound']:.2g}, where all rank is 1."
    if settings["level"] != "page":
        yield f"Each “page” here is a whole {settings['level']}.", f"Links inside a {settings['level']} are left out."
    if settings.get("seeds"):
        yield (
            "Rank is measured from chosen seeds.",
            "The surfer jumps only to those, so a high rank means close to them.",
        )


def _top_pages(summary: dict[str, Any], top: ReportRows) -> Finding:
    best = top[0]
    explanation = f"That is {best['rank'] * summary['nodes']:,.1f} times the average."
    if summary["nodes"] > 20:
        explanation += f" The top ten hold {percent(sum(page['rank'] for page in top[:10]))}."
    return f"The top page is {_named(best['node'])}, with {percent(best['rank'])} of the rank.", explanation


def _dangling(summary: dict[str, Any], dangling: ReportRows) -> Finding:
    if not dangling:
        return "There are no dead ends.", "Every page has an out-link."
    count = summary["dangling"]
    return (
        f"Dead ends hold {percent(summary['rank_mass']['dangling'])} of the rank.",
        f"These dangling pages link nowhere, or were not crawled: {count:,} of them, "
        f"{percent(count / summary['nodes'])} of all pages. The best is {_named(dangling[0]['node'])}.",
    )


def _core(summary: dict[str, Any]) -> Finding:
    pages = summary["nodes"]
    core = summary["regions"]["core"]
    downstream = summary["regions"]["out"]
    unreachable = pages - core - downstream
    rank = summary["rank_mass"]["regions"]["core"]
    reach = "No link leads out of it"
    if downstream:
        reach = f"Links lead from it to {counted(downstream, 'further page')}"
    if unreachable:
        reach += f"; {counted(unreachable, 'page')} cannot be reached from it"
    return (
        f"The core has {percent(core / pages)} of the pages, and {percent(rank)} of the rank.",
        f"It is the largest group of pages that all reach each other. {reach}.",
    )


def _traps(summary: dict[str, Any], traps: ReportRows, is_site: bool) -> Finding:
    if summary["irreducible"]:
        return (
            "Every page can reach every other.",
            "The crawl is one strong component. No link leaves it, so it counts as one trap, but a harmless one.",
        )
    if not traps:
        return (
            "There are no traps.",
            "A trap is a group of pages that link only to each other, so that rank cannot leave.",
        )
    if is_site and summary["traps"] == 1 and traps[0]["region"] == "core":
        return "No link leads from the core to another page.", "So it counts as one trap, but a harmless one."
    worst = "; ".join(
        f"{_named(trap['examples'][0])} ({counted(trap['size'], 'page')}, {percent(trap['rank'])})"
        for trap in traps[:3]
    )
    verb = "holds" if summary["traps"] == 1 else "hold"
    subject = "It is" if summary["traps"] == 1 else "The worst are"
    return (
        f"{counted(summary['traps'], 'trap')} {verb} {percent(summary['rank_mass']['traps'])} of the rank.",
        f"A trap's pages link only to each other, so rank flows in and no link leads out. {subject} around {worst}.",
    )


def _undamped(summary: dict[str, Any]) -> Finding:
    chain = summary["undamped"]
    traps = summary["traps"]
    classes = chain["closed_classes"]
    periodic = chain["periodic_classes"]
    if not chain["unique"]:
        kinds = "Each is a trap" if classes == traps else "Each is a trap, or the pages that the seeds lead to"
        why = (
            f"There are {classes:,} groups that a surfer who never jumps could not leave. {kinds}, "
            "and the outcome would depend on where the surfer starts."
        )
    elif traps and not summary["irreducible"]:
        why = (
            "A surfer who only follows links would end up in one closed group of pages, which would take all the rank."
        )
    else:
        why = "Wherever a surfer starts, the same pages are reached in the end."
    if periodic:
        which = "that group" if classes == 1 else f"{periodic:,} of those groups"
        why += (
            f" In {which}, a page can be revisited only at fixed intervals, so rank would circle instead of settling."
        )
    if not (chain["unique"] and chain["converges"]):
        why += f" Damping at {summary['settings']['damping']} gives one answer all the same."
    answer = "one answer" if chain["unique"] else "no single answer"
    convergence = "would converge" if chain["converges"] else "need not converge"
    conjunction = "and" if chain["unique"] == chain["converges"] else "though"
    return f"Without damping, there would be {answer}, {conjunction} iteration {convergence}.", why


def _named(name: object) -> str:
    return f"page {name}" if isinstance(name, int) else f"“{shortened(name, 100)}”"

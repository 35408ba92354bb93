"""A crawl's findings in plain sentences: problems first, worst first, each with its pages and what to do."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from crawlrank.graphs.questions.answer import counted, percent
from crawlrank.graphs.questions.audit.findings import hides_many_pages
from crawlrank.graphs.questions.survey import ReportRows
from crawlrank.pipeline.messages.printable import printable
from crawlrank.pipeline.output.report.rendering import shortened
from crawlrank.pipeline.output.report.site import SiteContents

ROUGH_ERROR_BOUND = 1e-3  # above this, the report warns that the scores are rough
NAMED_PAGES = 3


class Finding(NamedTuple):
    headline: str
    detail: str
    is_problem: bool = False  # or else only a fact
    advice: str = ""
    table: str | None = None  # the id of the table that lists its pages
    pages: tuple[Any, ...] = ()  # a few of them, by name
    pages_are: str = "Pages"
    stake: float = 0.0  # the share of rank that is concerned, where that is known. Problems are ordered by it


class _Topic(NamedTuple):
    column: str  # of its table; the one that names the page to look at
    pages_are: str
    advice: str


_TOPICS = {
    "broken": _Topic("source", "Mostly from", "Correct or remove these links, or redirect their URLs."),
    "redirect": _Topic("source", "Mostly from", "Link straight to where each redirect ends, and break any loop."),
    "noindex": _Topic("source", "Mostly from", "Link to these pages less, or let them be indexed."),
    "nofollow": _Topic("source", "Mostly from", "Remove the links that are broken, and take nofollow off the others."),
    "unfetched": _Topic("source", "Mostly from", "If these URLs matter, crawl them too: their own links are unknown."),
    "outside": _Topic(
        "source", "Mostly from", "Nothing, if visitors need these links. Review the site-wide ones first."
    ),
    "problems": _Topic("source", "Mostly from", "Correct or remove these links."),
    "redirects": _Topic("url", "URLs", "Point each redirect straight at a page that answers."),
    "canonicals": _Topic("url", "Pages", "Point each at its own page, or at a sound one with the same content."),
    "lost_traffic": _Topic("node", "Pages", "Redirect each to the page that replaces it."),
    "underranked": _Topic("node", "Pages", "Link to them from related pages of high rank."),
    "orphans": _Topic("node", "Pages", "Link to those that should be found, and retire the rest."),
    "deep": _Topic("node", "Pages", "Link to them from pages nearer the start, such as a section's first page."),
    "barely_linked": _Topic("node", "Pages", "Link to them from related pages."),
}


def findings(
    summary: dict[str, Any], top: ReportRows, dangling: ReportRows, traps: ReportRows, site: SiteContents | None
) -> list[Finding]:
    """A site's audit says what its dead ends are, so they get no finding of their own. Its theory comes later."""
    found = list(_caveats(summary))
    trap_finding = _traps(summary, traps, is_site=site is not None)
    if site:
        found += _audit(site)
        found.append(_top_pages(summary, top))
        if trap_finding.is_problem:
            found.append(trap_finding)
    else:
        found += [_top_pages(summary, top), _dangling(summary, dangling), trap_finding, *chain_findings(summary)]
    problems = sorted((each for each in found if each.is_problem), key=lambda each: -each.stake)
    return problems + [each for each in found if not each.is_problem]


def chain_findings(summary: dict[str, Any]) -> list[Finding]:
    """What the graph is like as a Markov chain."""
    if summary["irreducible"]:
        return [_undamped(summary)]
    return [_core(summary), _undamped(summary)]


def _audit(site: SiteContents) -> Iterator[Finding]:
    for each in site.summary["findings"]:
        topic = each["topic"]
        finding = Finding(printable(each["headline"]), printable(each["detail"]), each["is_problem"])
        rows = site.tables.get(topic)
        if topic == "traffic":  # it does not fit the crawl, which casts doubt on other findings
            yield finding._replace(table="orphans" if site.tables["orphans"] else None, stake=1.0)
            continue
        if not rows or (topic == "broken" and not finding.is_problem):
            yield finding
            continue
        column, pages_are, advice = _TOPICS[topic]
        yield finding._replace(
            advice=advice,
            table=f"{topic}_links" if topic in site.fix_counts else topic,
            pages=tuple(dict.fromkeys(row[column] for row in rows))[:NAMED_PAGES],
            pages_are=pages_are,
            stake=_stake(site, topic),
        )


def _stake(site: SiteContents, topic: str) -> float:
    if topic in site.summary["leaks"]:
        return float(site.summary["leaks"][topic]["flow"])
    if topic == "canonicals":
        return float(hides_many_pages(site.summary))
    if topic == "problems":  # dead URLs outside the site
        return math.fsum(row["flow"] for row in site.tables[topic])
    return 0.0


def _caveats(summary: dict[str, Any]) -> Iterator[Finding]:
    """What changes the meaning of all the rest."""
    settings = summary["settings"]
    level = settings["level"]
    if summary["error_bound"] > ROUGH_ERROR_BOUND:
        yield Finding(
            "These scores are rough.",
            f"Their errors may total {summary['error_bound']:.2g}, where all rank is 1.",
            is_problem=True,
            advice="Rank again with a smaller tol, and no fixed number of iterations.",
            stake=math.inf,
        )
    if level != "page":
        yield Finding(f"Each “page” here is a whole {level}.", f"Links inside a {level} are left out.")
    if settings.get("seeds"):
        yield Finding(
            "Rank is measured from chosen seeds.",
            "The surfer jumps only to those, so a high rank means close to them.",
        )


def _top_pages(summary: dict[str, Any], top: ReportRows) -> Finding:
    best = top[0]
    detail = f"That is {best['rank'] * summary['nodes']:,.1f} times the average."
    if summary["nodes"] > 20:
        detail += f" The top ten hold {percent(sum(page['rank'] for page in top[:10]))}."
    headline = f"The top page is {_named(best['node'])}, with {percent(best['rank'])} of the rank."
    return Finding(headline, detail, table="pages", pages=_first_pages(top))


def _dangling(summary: dict[str, Any], dangling: ReportRows) -> Finding:
    if not dangling:
        return Finding("There are no dead ends.", "Every page has an out-link.")
    count = summary["dangling"]
    return Finding(
        f"Dead ends hold {percent(summary['rank_mass']['dangling'])} of the rank.",
        f"These dangling pages link nowhere, or were not crawled: {count:,} of them, "
        f"{percent(count / summary['nodes'])} of all pages.",
        is_problem=True,
        advice="Crawl the best of them, or give them links, so that they pass their rank on.",
        table="dangling",
        pages=_first_pages(dangling),
        stake=summary["rank_mass"]["dangling"],
    )


def _first_pages(rows: ReportRows) -> tuple[Any, ...]:
    return tuple(row["node"] for row in rows[:NAMED_PAGES])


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
    return Finding(
        f"The core has {percent(core / pages)} of the pages, and {percent(rank)} of the rank.",
        f"It is the largest group of pages that all reach each other. {reach}.",
    )


def _traps(summary: dict[str, Any], traps: ReportRows, is_site: bool) -> Finding:
    if summary["irreducible"]:
        return Finding(
            "Every page can reach every other.",
            "The crawl is one strong component. No link leaves it, so it counts as one trap, but a harmless one.",
        )
    if not traps:
        return Finding(
            "There are no traps.",
            "A trap is a group of pages that link only to each other, so that rank cannot leave.",
        )
    if is_site and summary["traps"] == 1 and traps[0]["region"] == "core":
        return Finding("No link leads from the core to another page.", "So it counts as one trap, but a harmless one.")
    worst = "; ".join(
        f"{_named(trap['examples'][0])} ({counted(trap['size'], 'page')}, {percent(trap['rank'])})"
        for trap in traps[:3]
    )
    verb = "holds" if summary["traps"] == 1 else "hold"
    subject = "It is" if summary["traps"] == 1 else "The worst are"
    return Finding(
        f"{counted(summary['traps'], 'trap')} {verb} {percent(summary['rank_mass']['traps'])} of the rank.",
        f"A trap's pages link only to each other, so rank flows in and no link leads out. {subject} around {worst}.",
        is_problem=True,
        advice="Add a link from each trap back to the other pages.",
        table="traps",
        pages=tuple(trap["examples"][0] for trap in traps[:NAMED_PAGES]),
        stake=summary["rank_mass"]["traps"],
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
    return Finding(f"Without damping, there would be {answer}, {conjunction} iteration {convergence}.", why)


def _named(name: object) -> str:
    return f"page {name}" if isinstance(name, int) else f"“{shortened(name, 100)}”"

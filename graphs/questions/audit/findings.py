"""An audit's findings in words: problems first, and among those the ones that lose most rank."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from crawlrank.graphs.questions.answer import Answer, counted, percent

Row = dict[str, Any]
NAME_LENGTH = 200
MOST_TRAFFIC = 0.5  # if less than this share joins, that is the first finding
MANY_HIDDEN = 0.2  # so is it if faulty canonicals hide this share of a site's pages

# For each kind of leak: whether it is a problem, and what its rank flows into.
_LEAKS = {
    "broken": (True, "into", "broken URL"),
    "redirect": (True, "through", "redirecting URL"),
    "noindex": (True, "into", "noindex URL"),
    "nofollow": (True, "into", "nofollow link"),
    "unfetched": (False, "into", "unfetched URL"),
    "outside": (False, "out to", "outside URL"),
}


class Finding(NamedTuple):
    topic: str  # a kind of leak, the audit's table that lists its pages, or `traffic` if little of that joins
    is_problem: bool  # or else only a fact
    headline: str
    detail: str


def site_findings(audit: Answer, worst_fixes: dict[str, Row], knows_statuses: bool) -> list[Finding]:
    """`worst_fixes` has the first row of each of the audit's `fix_groups`."""
    totals = audit.summary["leaks"]
    kinds = sorted((kind for kind in totals if kind in worst_fixes), key=lambda kind: -totals[kind]["flow"])
    found = [*(_leak(kind, totals[kind], worst_fixes[kind]) for kind in kinds), *_redirects(audit), *_pages(audit)]
    if audit.summary["canonicals"]:
        found.insert(0 if hides_many_pages(audit.summary) else len(found), _canonicals(audit))
    if worst := worst_fixes.get("problems"):
        headline = f"{_subject(audit.summary['dead_outside_urls'], 'linked outside URL')} dead."
        found.append(Finding("problems", True, headline, f"The worst is {_link(worst, shows_status=True)}."))
    if audit.summary["traffic"] and audit.summary["traffic_joined"] < MOST_TRAFFIC:
        share = percent(audit.summary["traffic_joined"])
        headline = f"Only {share} of the {audit.summary['traffic']} went to pages of the crawl."
        advice = "The other URLs are listed as orphans. Check that the table spells its URLs as the crawl does."
        found.insert(0, Finding("traffic", True, headline, advice))
    if not knows_statuses:
        advice = "To find them, join a table of pages with their statuses, such as Screaming Frog's Internal All."
        found.append(Finding("broken", False, "Broken links cannot be told: the input has no statuses.", advice))
    elif "broken" not in worst_fixes:
        headline = "No followed link within the site is broken."
        found.insert(0, Finding("broken", False, headline, "That is among the URLs that were fetched."))
    elif hidden := audit.summary["pages"]["broken"] - totals["broken"]["urls"]:
        headline = f"{_subject(hidden, 'further broken URL')} reached by no followed link."
        found.append(Finding("broken", False, headline, "Any nofollow link to one is listed with its status."))
    return sorted(found, key=lambda finding: not finding.is_problem)


def _leak(kind: str, totals: Row, worst: Row) -> Finding:
    is_problem, way, thing = _LEAKS[kind]
    headline = f"{percent(totals['flow'])} of the rank flows {way} "
    if kind == "nofollow":
        headline += f"{counted(totals['links'], thing)}."
    else:
        headline += f"{counted(totals['urls'], thing)}, by {counted(totals['links'], 'link')}."
    if worst["target"] is None:
        return Finding(
            kind, is_problem, headline, f"Most of it is on {_named(worst['source'])}, which follows no link."
        )
    first = "The worst" if is_problem else "The largest"
    is_broken = kind in ("broken", "nofollow") and (worst["status"] or 0) >= 400
    return Finding(kind, is_problem, headline, f"{first} is {_link(worst, shows_status=is_broken)}.")


def _link(fix: Row, shows_status: bool) -> str:
    status = f" ({fix['status']})" if shows_status else ""
    end = f", which ends at {_named(fix['leads_to'])}" if fix["leads_to"] else ""
    place = f"the {fix['position']} of " if fix["position"] else ""
    pages = _named(fix["source"]) if fix["pages"] == 1 else f"{fix['pages']:,} pages"
    return f"{_named(fix['target'])}{end}{status}, linked from {place}{pages}"


def _redirects(audit: Answer) -> Iterator[Finding]:
    counts = audit.summary["redirects"]
    parts = [counted(counts[name], f"redirect {name}") for name in ("loop", "chain") if counts[name]]
    if counts["no target"]:
        parts.append(f"{counted(counts['no target'], 'redirect')} whose target it does not give")
    if parts:
        worst = _first(audit, "redirects")
        detail = f"The worst is {_named(worst['url'])} ({worst['problem']})."
        if worst["outside"]:
            detail += " All of them are outside the site, or end there."
        yield Finding("redirects", not worst["outside"], f"The crawl has {' and '.join(parts)}.", detail)


def hides_many_pages(summary: Row) -> bool:
    hidden = summary["hidden_by_canonicals"]
    return bool(hidden > MANY_HIDDEN * (hidden + summary["pages"]["all"]))


def _canonicals(audit: Answer) -> Finding:
    summary = audit.summary
    worst = _first(audit, "canonicals")
    headline = f"{_subject(summary['canonicals'], 'canonical')} at fault."
    detail = f"{_named(worst['url'])} names {_named(worst['canonical'])} ({worst['problem']})."
    if hides_many_pages(summary):
        detail += (
            f" They hide {counted(summary['hidden_by_canonicals'], 'page')}, so all ranks and counts here are of the "
            f"{summary['pages']['all']:,} that are left. To see all pages, run with --canonicals keep."
        )
    return Finding("canonicals", True, headline, detail)


def _pages(audit: Answer) -> Iterator[Finding]:
    summary = audit.summary
    if count := summary["lost_traffic"]:
        worst = _first(audit, "lost_traffic")
        detail = (
            f"{_named(worst['node'])} has {percent(worst['traffic_share'])} of the {summary['traffic']}. Redirect it."
        )
        yield Finding("lost_traffic", True, f"{_subject(count, 'broken page')} still sent traffic.", detail)
    if count := summary["underranked"]:
        worst = _first(audit, "underranked")
        detail = (
            f"{_named(worst['node'])} has {percent(worst['traffic_share'])} of the {summary['traffic']}, and "
            f"{percent(worst['rank'])} of the rank."
        )
        yield Finding("underranked", True, f"{_subject(count, 'page')} high in traffic and low in rank.", detail)
    if count := summary["orphans"]:
        worst = _first(audit, "orphans")
        headline = f"{_subject(count, 'page')} orphaned: no other page passes rank to {'it' if count == 1 else 'them'}."
        yield Finding("orphans", True, headline, f"The first is {_named(worst['node'])} ({worst['reason']}).")
    if count := summary["deep"]:
        worst = _first(audit, "deep")
        headline = f"{_subject(count, 'indexable page')} more than {counted(summary['max_depth'], 'click')} deep."
        how_deep = "cannot be reached" if worst["depth"] is None else f"is {counted(worst['depth'], 'click')}"
        yield Finding("deep", True, headline, f"{_named(worst['node'])} {how_deep} from {_named(summary['start'])}.")
    if count := summary["barely_linked"]:
        worst = _first(audit, "barely_linked")
        headline = f"{_subject(count, 'indexable page')} linked from fewer than {summary['min_links']:,} others."
        detail = f"The weakest is {_named(worst['node'])}, linked from {counted(worst['linking_pages'], 'page')}."
        yield Finding("barely_linked", True, headline, detail)


def _first(audit: Answer, table: str) -> Row:
    return dict(audit.arrow(table, 1).to_pylist()[0])


def _subject(count: int, thing: str) -> str:
    return f"{counted(count, thing)} {'is' if count == 1 else 'are'}"


def _named(name: object) -> str:
    """A long URL loses its middle. The quotes keep a full stop out of it."""
    text = str(name)
    if len(text) > NAME_LENGTH:
        text = f"{text[: NAME_LENGTH // 2]}…{text[-NAME_LENGTH // 2 :]}"
    return f"“{text}”"

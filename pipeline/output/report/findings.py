"""A crawl's findings, in plain sentences. Each is a claim, and then its grounds."""

from collections.abc import Iterator
from typing import Any

from crawlrank.graphs.questions.answer import counted, percent
from crawlrank.graphs.questions.survey import Rows
from crawlrank.pipeline.output.report.rendering import shortened

Finding = tuple[str, str]
ROUGH = 1e-3


def findings(summary: dict[str, Any], top: Rows, dangling: Rows, traps: Rows) -> Iterator[Finding]:
    pages, mass, regions = summary["nodes"], summary["rank_mass"], summary["regions"]
    yield from _caveats(summary)
    leaders = top[: 10 if pages > 20 else 1]
    yield (
        f"The top page is {_named(top[0]['node'])}, with {percent(top[0]['rank'])} of the rank.",
        f"That is {top[0]['rank'] * pages:,.1f} times the average."
        + f" The top ten hold {percent(sum(page['rank'] for page in leaders))}." * (len(leaders) > 1),
    )
    if dangling:
        yield (
            f"Dead ends hold {percent(mass['dangling'])} of the rank.",
            f"These dangling pages link nowhere, or were not crawled: {summary['dangling']:,} of them, "
            f"{percent(summary['dangling'] / pages)} of all pages. The best is {_named(dangling[0]['node'])}.",
        )
    else:
        yield "There are no dead ends.", "Every page has an out-link."
    yield _traps(summary, traps)
    if not summary["irreducible"]:
        core, out = regions["core"], regions["out"]
        yield (
            f"The core has {percent(core / pages)} of the pages, and {percent(mass['regions']['core'])} of the rank.",
            "It is the largest group of pages that all reach each other. "
            + (f"Links lead from it to {counted(out, 'further page')}" if out else "No link leads out of it")
            + (f"; {counted(rest, 'page')} cannot be reached from it." if (rest := pages - core - out) else "."),
        )
    yield _undamped(summary)


def _caveats(summary: dict[str, Any]) -> Iterator[Finding]:
    """What changes the meaning of all the rest."""
    settings = summary["settings"]
    if summary["error_bound"] > ROUGH:
        yield "These scores are rough.", f"Their errors may total {summary['error_bound']:.2g}, where all rank is 1."
    if settings["level"] != "page":
        yield f"Each “page” here is a whole {settings['level']}.", f"Links inside a {settings['level']} are left out."
    if settings.get("seeds"):
        yield (
            "Rank is measured from chosen seeds.",
            "The surfer jumps only to those, so a high rank means close to them.",
        )


def _traps(summary: dict[str, Any], traps: Rows) -> Finding:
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
    worst = "; ".join(
        f"{_named(trap['examples'][0])} ({counted(trap['size'], 'page')}, {percent(trap['rank'])})"
        for trap in traps[:3]
    )
    one = summary["traps"] == 1
    return (
        f"{counted(summary['traps'], 'trap')} hold{'s' * one} {percent(summary['rank_mass']['traps'])} of the rank.",
        f"A trap's pages link only to each other, so rank flows in and no link leads out. "
        f"{'It is' if one else 'The worst are'} around {worst}.",
    )


def _undamped(summary: dict[str, Any]) -> Finding:
    chain, traps = summary["undamped"], summary["traps"]
    classes, periodic = chain["closed_classes"], chain["periodic_classes"]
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
    answer = "one answer" if chain["unique"] else "no single answer"
    settles = "would converge" if chain["converges"] else "need not converge"
    joint = "and" if chain["unique"] == chain["converges"] else "though"
    return (
        f"Without damping, there would be {answer}, {joint} iteration {settles}.",
        why
        + f" Damping at {summary['settings']['damping']} gives one answer all the same."
        * (not all((chain["unique"], chain["converges"]))),
    )


def _named(name: object) -> str:
    return f"page {name}" if isinstance(name, int) else f"“{shortened(name, 100)}”"

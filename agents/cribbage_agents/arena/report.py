"""Results as one self-contained page, and as a flat table."""

import base64
import io

import jinja2

from cribbage_agents.arena import plots, wording
from cribbage_agents.arena.summary import Results
from cribbage_agents.util.text import write_csv


def _data_url(svg: bytes) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()


def to_html(results: Results) -> str:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("cribbage_agents.arena", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    pages.filters["data_url"] = _data_url
    drawn = plots.draw(results)
    return pages.get_template("report.html").render(results=results, plots=drawn, w=wording)


def _flat(bot: Results, against: str) -> Results:
    row: Results = {"name": bot["name"], "against": against}
    for key, figure in bot.items():
        if key.endswith("_ci95"):
            row[f"{key}_low"], row[f"{key}_high"] = figure or (None, None)
        else:
            row[key] = figure
    return row


def to_csv(results: Results) -> str:
    """A row for each bot over all its matches, then in a league one for each match."""
    rows = [_flat(bot, "all") for bot in results["bots"]]
    for match in results["matches"] if wording.is_league(results) else []:
        for bot in match["bots"]:
            others = " and ".join(other["name"] for other in match["bots"] if other is not bot)
            rows.append(dict.fromkeys(rows[0]) | _flat(bot, others))
    text = io.StringIO()
    write_csv(text, list(rows[0]), rows)
    return text.getvalue()

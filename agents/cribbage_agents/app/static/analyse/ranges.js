// A range as a picture: the chance of each rank, and of each two ranks together.
import { RANKS, percent, tags, withAttributes } from "../elements.js";
import { html, rank } from "../shared.js";

function column(letter, chance, most) {
  const fill = html("i", "");
  fill.style.height = `${(100 * chance) / most}%`;
  const figure = chance > 0 && chance < 0.01 ? "<1" : String(Math.round(100 * chance));
  return html("div", "column", html("span", "height", html("small", "", figure), fill), html("b", "", rank(letter)));
}

function grid(together) {
  const most = Math.max(...together.flat());
  const cells = RANKS.flatMap((high, row) => RANKS.map((low, col) => {
    if (col > row) return html("span", "");
    const chance = together[row][col];
    const cell = html("span", chance > 0.45 * most ? "cell strong" : "cell", low + high);
    cell.style.setProperty("--share", chance / most);
    return withAttributes(cell, { title: `${rank(low)} and ${rank(high)}: ${percent(chance)}` });
  }));
  return withAttributes(html("div", "pairs", ...cells), { role: "img", "aria-label": "The chance of each two ranks together" });
}

export function rangePicture(title, { chances, together, likeliest, held }) {
  const most = Math.max(...Object.values(chances));
  const hand = ([cards, chance]) => html("li", "", tags(cards.split(" ")), html("span", "soft", percent(chance)));
  const hands = html("div", "likeliest", html("p", "soft", "Likeliest"), html("ul", "", ...Object.entries(likeliest).map(hand)));
  return html("section", "panel box range", html("h2", "", title),
    html("p", "soft", held > 1 ? "The chance of each rank in %, and of two together." : "The chance of each rank, in %."),
    html("div", "columns", ...RANKS.map((letter) => column(letter, chances[letter], most))),
    held > 1 ? html("div", "together", grid(together), hands) : "");
}

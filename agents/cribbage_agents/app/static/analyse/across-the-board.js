// The best throw from one hand, at scores all over the board.
import { address } from "../address.js";
import { Cancelled } from "../api.js";
import { button, link, panel, percent, problem, tags, withAttributes } from "../elements.js";
import { html, rank } from "../shared.js";
import { waitFor } from "../waiting.js";

// One for each of the 15 throws that six cards allow.
const COLOURS = [
  "#a9cdb8", "#ffd873", "#8fc1ff", "#ff9d85", "#d3b2ff", "#ffb8d9", "#f6f3e8", "#5fe3e0",
  "#b6e84f", "#ffa63d", "#f58cf0", "#c9ab84", "#5fdc8b", "#b4b8c4", "#fbff8a",
];
const known = new Map();

function picture({ scores, rows, samples }, fields) {
  const throws = [...new Set(rows.flat().map((cell) => cell.cards.join(" ")))];
  const coloured = (element, cards) => {
    element.style.setProperty("--throw", COLOURS[throws.indexOf(cards.join(" "))]);
    return element;
  };
  const cell = ({ cards, scores, gain, is_decided }) => {
    const open = coloured(link(cards.map(rank).join(" "), address("analyse", { ...fields, scores })), cards);
    const why = gain >= 0.001 ? `, which wins ${percent(gain)} more than the usual throw` : "";
    return html("td", is_decided ? "decided" : "", withAttributes(open, { title: `At ${scores.replaceAll(",", "–")}: ${cards.join(" ")}${why}` }));
  };
  const heading = html("tr", "", html("td", ""), ...scores.map((score) => html("th", "", score)));
  const body = rows.map((row, at) => html("tr", "", html("th", "", scores[at]), ...row.map(cell)));
  const key = (each) => html("li", "", coloured(html("i", ""), each.split(" ")), tags(each.split(" ")));
  const note = `Your score is at the left and theirs on top. The throw at 0–0 stands unless ${samples} deals ` +
    "show a better one. In a dark square the game is all but decided. Tap one for its full figures.";
  return [html("table", "map", heading, ...body), html("ul", "key", ...throws.map(key)), html("p", "soft", note)];
}

export function acrossTheBoard(fields, left) {
  const place = html("div", "stack");
  const form = { ...fields, scores: "" };
  const name = JSON.stringify(Object.entries(form).sort());

  async function fill() {
    try {
      const waiting = { place, label: "Trying each score", left };
      if (!known.has(name)) known.set(name, await waitFor("/api/across-the-board", form, waiting));
      place.replaceChildren(...picture(known.get(name), fields));
    } catch (error) {
      place.replaceChildren(error instanceof Cancelled ? button("Work it out", fill) : problem(error));
    }
  }

  fill();
  return panel("The best throw across the board", place);
}

// A short list of moves with their win chances, and the verdict on the one that was made.
import { address } from "./address.js";
import { link, percent, tags } from "./elements.js";
import { html } from "./shared.js";

export const SHOWN = 5;
const HEADINGS = { doubtful: "Doubtful", mistake: "A mistake", blunder: "A blunder" };

export function behind(move, place) {
  if (place === 0) return "best";
  if (move.level) return "level";
  return move.win_chance_loss < 0.001 ? "<0.1%" : percent(move.win_chance_loss);
}

/** For advice, whose order needs a reason only if a move stands above one that wins more often. */
export function orderNote(moves) {
  const isInOrder = moves.slice(1).every((move, above) => move.win_chance <= moves[above].win_chance);
  if (isInOrder) return "";
  return html("p", "soft", "Where win chances are within 0.1%, match points and then points set the order.");
}

export function moveList(moves) {
  const row = (move, place) => html("tr", move.made ? "made" : "",
    html("td", "", tags(move.cards), move.made ? html("span", "soft", " yours") : ""),
    html("td", "", percent(move.win_chance)),
    html("td", "", behind(move, place)));
  const rows = moves.map(row).filter((_, place) => place < SHOWN || moves[place].made);
  const heading = html("tr", "", ...["Move", "Win chance", "Behind"].map((title) => html("th", "", title)));
  return html("table", "figures", heading, ...rows);
}

export function verdictHeading({ mark, moves }) {
  const praise = moves[0].made ? "The best move" : "A good move";
  return html("h2", `verdict ${mark ?? "right"}`, HEADINGS[mark] ?? praise);
}

export function costSentence({ mark, cost, margin, moves }) {
  if (mark) return html("p", "", `It gives away ${percent(cost)} of a win (±${percent(margin)}).`);
  return html("p", "", moves[0].made ? "No move is better." : "It is as good as the best, or very nearly.");
}

export const analyseLink = (fields) => link("Analyse this position", address("analyse", fields));

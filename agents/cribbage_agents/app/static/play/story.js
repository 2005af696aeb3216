// The game so far, a line for each event. The person's own moves lead to their analysis.
import { button, tags, withAttributes } from "../elements.js";
import { html } from "../shared.js";
import { pointsBadge } from "../table.js";

/** What a play or a show scored, as in "fifteen 2, pair 2". */
export function itemsInBrief(step) {
  const isItemised = ["play", "hand", "crib"].includes(step.kind);
  return isItemised ? step.items.map(({ kind, points }) => `${kind} ${points}`).join(", ") : "";
}

export class Story {
  constructor(table, onAnalyse) {
    this.table = table;
    this.onAnalyse = onAnalyse;
    this.list = withAttributes(html("ol", ""), { tabindex: 0, "aria-label": "The game so far" });
    new ResizeObserver(() => this.showTheLatest()).observe(this.list); // A hint takes some of its room.
  }

  showTheLatest() {
    this.list.scrollTop = this.list.scrollHeight;
  }

  line(step) {
    if (step.kind === "deal") return html("li", "deal", `Deal ${step.deal + 1} · ${step.headline}`);
    const words = html("span", "words", step.headline, " ", tags(step.cards), html("small", "soft", itemsInBrief(step)));
    if (step.is_wrong_claim) words.append(html("small", "soft", step.note));
    const line = html("li", `side-${this.table.sideOf(step.seat)}`, html("span", "dot"), words);
    if (step.is_own_move) line.append(button("Analyse", () => this.onAnalyse(step.at), "quiet"));
    if (step.points) line.append(pointsBadge(step.points));
    return line;
  }

  add(steps) {
    this.list.append(...steps.filter((step) => step.kind !== "reset").map((step) => this.line(step)));
    this.showTheLatest();
  }

  restart(steps) {
    this.list.replaceChildren();
    this.add(steps);
  }
}

// Showing what has happened since the person's move, one event at a time.
import { button, tags } from "../elements.js";
import { html } from "../shared.js";
import { itemList, pointsBadge } from "../table.js";
import { itemsInBrief } from "./story.js";

const PAUSE_MS = 650;
const SCORING_PAUSE_MS = 1300;
const calm = matchMedia("(prefers-reduced-motion: reduce)");

const sleep = (ms) => new Promise((resume) => setTimeout(resume, calm.matches ? 0 : ms));
const isShow = (step) => step.kind === "hand" || step.kind === "crib";

export function caption(step) {
  const words = [step.headline, " ", tags(isShow(step) ? [] : step.cards)];
  if (step.kind === "play") words.push(" ", html("span", "soft", itemsInBrief(step)));
  if (step.points !== null) words.push(" ", pointsBadge(step.points));
  return words;
}

/** A count stays until the person has read it. */
function showCount(table, step) {
  table.layOut(step.cards, step.starter);
  table.hand.replaceChildren(html("div", "count-items", itemList(step.items), html("p", "soft", step.note)));
  return new Promise((resume) => table.offer(button("Continue", resume, "primary")));
}

export async function tell(steps, table, story, left) {
  for (const step of steps) {
    if (left.aborted) return;
    table.offer();
    table.draw(step.table, step.seat, step.cards[0]);
    table.say(...caption(step));
    story.add([step]);
    if (isShow(step)) await showCount(table, step);
    else if (step !== steps.at(-1)) await sleep(step.points ? SCORING_PAUSE_MS : PAUSE_MS);
  }
}

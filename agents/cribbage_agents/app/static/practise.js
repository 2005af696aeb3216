// Practice: one position at a time, each answer marked by its cost.
import { address, go, goInstead } from "./address.js";
import { Cancelled, get, post } from "./api.js";
import { ask, freeze, listenForKeys } from "./choosing.js";
import { button, capital, link, panel, percent, problem, tags, withAttributes } from "./elements.js";
import { html } from "./shared.js";
import { Table } from "./table.js";
import { analyseLink, costSentence, moveList, verdictHeading } from "./verdict.js";
import { waitFor } from "./waiting.js";

const KINDS = { discards: "Discards", leads: "Leads", endgames: "Endgames", mistakes: "My mistakes" };
const NOT_FOUND = 404;

function kindTabs(current) {
  const tab = ([kind, label]) =>
    withAttributes(link(label, address("practise", { kind })), { "aria-current": kind === current });
  return withAttributes(html("nav", "tabs", ...Object.entries(KINDS).map(tab)), { "aria-label": "Kinds of practice" });
}

function tally(kind, { answers, wrong, error_rate, recent, to_mend }) {
  const figure = (number, label) => html("div", "", html("strong", "", number), html("span", "soft", label));
  const dot = ({ mark, cost }) =>
    withAttributes(html("li", `verdict ${mark ?? "right"}`), { title: `${capital(mark ?? "right")}: ${percent(cost)}` });
  return panel(`Your record: ${KINDS[kind].toLowerCase()}`,
    html("div", "tally",
      figure(answers, "answered"),
      figure(wrong, wrong === 1 ? "mistake" : "mistakes"),
      figure(answers ? percent(error_rate, 2) : "–", "error rate")),
    html("ol", "recent", ...recent.map(dot)),
    html("p", "soft", "The error rate is the win chance that an answer gives away, on average."),
    to_mend && kind !== "mistakes" ? link(`Try your mistakes again (${to_mend})`, address("practise", { kind: "mistakes" })) : "");
}

function showPuzzle(screen, kind, name, puzzle, left) {
  const table = new Table(puzzle);
  const advice = html("div", "advice");
  const record = html("div", "");
  screen.replaceChildren(kindTabs(kind), html("div", "at-table under-tabs", table.element, html("aside", "", advice, record)));
  scrollTo(0, 0);
  listenForKeys(table, left);

  async function showRecord() {
    record.replaceChildren(tally(kind, await post("/api/practice", { kind })));
  }

  function showVerdict(verdict) {
    table.draw(puzzle.table);
    const made = verdict.moves.find((move) => move.made);
    for (const card of verdict.moves[0].cards) table.hand.querySelector(`[data-card="${card}"]`)?.classList.add("hinted");
    table.say(verdictHeading(verdict), tags(made.cards), verdict.mark ? ` costs ${percent(verdict.cost)}` : "");
    table.offer(button("Next", () => go("practise", { kind }), "primary"));
    advice.replaceChildren(html("section", "panel box",
      verdictHeading(verdict), costSentence(verdict), moveList(verdict.moves), analyseLink(verdict.link)));
  }

  function askForAnswer() {
    table.draw(puzzle.table, 0);
    if (puzzle.discards.length) table.say("You threw ", tags(puzzle.discards));
    ask(table, puzzle, answer);
  }

  async function answer(move) {
    freeze(table);
    const waiting = { place: advice, label: "Marking your answer", left, canHurry: true };
    try {
      showVerdict(await waitFor(`/api/puzzles/${name}/answer`, { move }, waiting));
      await showRecord();
    } catch (error) {
      if (!(error instanceof Cancelled)) advice.replaceChildren(problem(error));
      askForAnswer();
    }
  }

  if (puzzle.verdict) showVerdict(puzzle.verdict);
  else askForAnswer();
  return showRecord();
}

async function setPuzzle(screen, kind, left) {
  const place = screen.querySelector(".advice") ?? html("div", "");
  if (!place.isConnected) screen.replaceChildren(kindTabs(kind), place);
  const { puzzle } = await waitFor("/api/puzzles", { kind }, { place, label: "Dealing a position", left });
  if (puzzle) return goInstead("practise", { kind, puzzle });
  const record = tally(kind, await post("/api/practice", { kind }));
  const how = "A mistake comes here when the tutor stops you, when a review of your game marks it, or when " +
    "you make it in practice. It stays until you get it right.";
  if (left.aborted) return;
  screen.replaceChildren(kindTabs(kind), html("div", "lobby", panel("No mistakes to mend", html("p", "", how)), record));
}

export async function showPractise(screen, fields, left) {
  const kind = Object.hasOwn(KINDS, fields.kind) ? fields.kind : "discards";
  if (!fields.puzzle) return setPuzzle(screen, kind, left);
  const name = encodeURIComponent(fields.puzzle);
  let puzzle;
  try {
    puzzle = await get(`/api/puzzles/${name}`);
  } catch (error) {
    if (error.status !== NOT_FOUND) throw error;
    return setPuzzle(screen, kind, left); // The server has been started again.
  }
  if (!left.aborted) await showPuzzle(screen, kind, name, puzzle, left);
}

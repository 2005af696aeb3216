// Analyse: a position, and a walk along the lines from it. The address holds both.
import { address, go } from "../address.js";
import { Cancelled } from "../api.js";
import { button, link, panel, percent, problem } from "../elements.js";
import { html } from "../shared.js";
import { waitFor } from "../waiting.js";
import { acrossTheBoard } from "./across-the-board.js";
import { anyStep, ownMoves, replies } from "./choices.js";
import { positionForm } from "./position-form.js";
import { positionPanel } from "./position.js";
import { rangePicture } from "./ranges.js";

const EXAMPLES = [
  ["What to throw to your own crib", { hand: "5H,5C,6D,7S,JD,KC", after_dealer: 0 }],
  ["A second card in the middle of a game", { hand: "4H,6D,JD", plays: "3S,8C", starter: "2C", scores: "60,65" }],
  ["The lead, when both sides need three", { hand: "3,7,8,Q", starter: "8", scores: "118,118" }],
];
const known = new Map(); // So that going back asks for nothing.

const stepsOf = (fields) => (fields.line ?? "").split(" ").filter(Boolean);
const withLine = (fields, steps) => ({ ...fields, line: steps.join(" ") });

async function momentAt(fields, waiting) {
  const name = address("analyse", fields);
  if (known.has(name)) return known.get(name);
  const moment = await waitFor("/api/analysis", fields, waiting);
  if (moment.quick === (fields.quick === "true")) known.set(name, moment);
  return moment;
}

function method({ advice, is_from_earlier_solve, link: here, command, quick }, fields) {
  if (is_from_earlier_solve) {
    return html("div", "row note",
      html("p", "soft", "These figures are from the solve at the start of the line, and take it that both seats kept to it."),
      link("Solve from here", address("analyse", here), "button"));
  }
  const how = advice.method === "solver"
    ? `Solved for the rest of the deal, from the hands that ${advice.bot} would keep, to within ${percent(advice.exploitability, 3)}.`
    : `From rollouts: the unseen cards were dealt ${advice.samples.toLocaleString("en")} times, and each deal was played out as ${advice.bot} would.`;
  const canSolve = quick && advice.players === 2 && advice.phase === "play";
  return html("div", "row note",
    html("p", "soft", `${how} Intervals are 95%. ${advice.note} `, html("code", "", command)),
    canSolve ? link("Solve it", address("analyse", { ...fields, quick: "" }), "button") : "");
}

function rangePictures({ ranges, seat, names }, ownTitle) {
  const title = (range) => (range.seat === seat ? ownTitle : `What ${names[range.seat]} holds`);
  return html("div", "ranges", ...ranges.map((range) => rangePicture(title(range), range)));
}

function atADiscard(moment, fields, left) {
  const leadsNext = moment.advice.after_dealer === 1;
  const lead = (move) => {
    const kept = move.cards.reduce((hand, card) => hand.toSpliced(hand.indexOf(card), 1), moment.hand);
    return address("analyse", { ...moment.link, hand: kept.join(","), discards: move.cards.join(",") });
  };
  const moves = ownMoves(moment, (move) => (leadsNext ? lead(move) : null));
  const isDealer = moment.advice.after_dealer === 0;
  const otherCrib = address("analyse", { ...fields, after_dealer: isDealer ? 1 : 0 });
  moves.querySelector("h2").after(link(isDealer ? "Throw as the pone instead" : "Throw to your own crib instead", otherCrib));
  moves.append(method(moment, fields));
  return [moves, acrossTheBoard(moment.link, left)];
}

async function inThePlay(moment, fields, waiting) {
  const steps = stepsOf(fields);
  const after = (step) => address("analyse", withLine(fields, [...steps, step]));
  if (moment.advice) {
    const moves = ownMoves(moment, (move) => (moment.steps.length ? after(move.cards[0]) : null));
    moves.append(method(moment, fields));
    return [moves, rangePictures(moment, "What you seem to hold")];
  }
  if (moment.turn === null) return [panel("The game is over", html("p", "", "That card pegs out."))];
  if (moment.turn === moment.seat) return [panel("The line ends here", html("p", "", "Your last card is no choice."))];
  const before = await momentAt(withLine(fields, steps.slice(0, -1)), waiting);
  const move = before.advice?.moves.find(({ cards }) => cards[0][0] === steps.at(-1)[0]);
  const isAnswered = move?.replies.some((reply) => reply.card !== "none") || (move && moment.steps.includes("go"));
  if (!isAnswered) return [anyStep(moment, after, `What does ${moment.names[moment.turn]} play next?`)];
  const mix = replies(moment, move, after);
  if (before.is_from_earlier_solve) mix.append(method(before, fields));
  return [mix, rangePictures(before, "What you seemed to hold")];
}

function welcome() {
  const example = ([label, fields]) => html("li", "", link([html("span", "about", label), html("span", "action", "Open")], address("analyse", fields)));
  return panel("See what each move is worth",
    html("p", "", "Give six cards to find the best throw, or the cards that you still hold to find the best play. Suits are optional."),
    html("p", "", "Then pick a card, see how it is answered, and walk on down the line."),
    html("ul", "saved", ...EXAMPLES.map(example)));
}

/** The last step stays on the screen until the next is ready. */
function layOut(screen, fields) {
  if (!screen.querySelector(".analysis")) {
    const setUp = html("details", "panel box set-up");
    screen.replaceChildren(html("div", "analysis", setUp, html("div", "found", html("div", "status"), html("div", "results"))));
  }
  const [setUp, status, results] = [".set-up", ".status", ".results"].map((part) => screen.querySelector(part));
  setUp.replaceChildren(html("summary", "", html("h2", "", "Set up a position")), positionForm(fields));
  setUp.open = !fields.hand || matchMedia("(min-width: 900px)").matches;
  status.replaceChildren();
  return { setUp, status, results };
}

export async function showAnalyse(screen, fields, left) {
  const wasOnAChoice = document.activeElement.matches(".results :focus-visible");
  const { setUp, status, results } = layOut(screen, fields);
  if (!fields.hand) return results.replaceChildren(welcome());
  const waiting = { place: status, label: "Analysing", left, canHurry: true };
  try {
    const moment = await momentAt(fields, waiting);
    if (moment.quick) fields = { ...fields, quick: "true" };
    history.replaceState(null, "", address("analyse", fields));
    const parts = moment.phase === "discard" ? atADiscard(moment, fields, left) : await inThePlay(moment, fields, waiting);
    results.replaceChildren(positionPanel(moment, fields, stepsOf(fields)), ...parts);
    if (wasOnAChoice) results.querySelector("a.choice, a.key, a.button")?.focus({ preventScroll: true });
    results.firstChild.scrollIntoView({ block: "nearest" });
  } catch (error) {
    if (left.aborted) return;
    const again = html("div", "row", html("p", "", "Cancelled."), button("Analyse after all", () => go("analyse", fields)));
    results.replaceChildren(error instanceof Cancelled ? again : problem(error));
    setUp.open = true;
  }
}

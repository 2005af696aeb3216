// Taking the person's move at the table: cards to throw, a card to play, or a claim.
import { button, input, spoken, withAttributes } from "./elements.js";
import { cardFace, html } from "./shared.js";

const STEPS = { ArrowLeft: -1, ArrowRight: 1 };

/** Digits tap the cards, and the arrow keys move among them. */
export function listenForKeys(table, left) {
  addEventListener("keydown", (event) => {
    const isTyping = event.target.matches("input:not([type=checkbox]), select");
    if (isTyping || event.altKey || event.ctrlKey || event.metaKey || document.querySelector("dialog[open]")) return;
    const cards = [...table.hand.querySelectorAll("button.slot")];
    if (/^[1-6]$/.test(event.key)) cards[event.key - 1]?.click();
    if (event.key in STEPS) {
      const open = cards.filter((card) => !card.disabled);
      open.at((open.indexOf(document.activeElement) + STEPS[event.key]) % open.length)?.focus();
    }
  }, { signal: left });
}

function cardButtons(table, held, choice, onTap) {
  const buttons = held.map((card) => {
    const each = button(cardFace(card), () => onTap(card, each), "slot");
    each.disabled = !choice.cards.includes(card);
    return withAttributes(each, { "aria-label": spoken(card) });
  });
  table.hand.replaceChildren(html("div", "cards", ...buttons));
  buttons.find((each) => !each.disabled).focus({ preventScroll: true });
  return buttons;
}

function askForDiscard(table, held, choice, onMove) {
  let chosen = [];
  const confirm = button("Throw", () => onMove(chosen.join(" ")), "primary");
  const mark = () => {
    buttons.forEach((each, at) => each.setAttribute("aria-pressed", chosen.includes(held[at])));
    confirm.disabled = chosen.length < choice.wanted;
  };
  const buttons = cardButtons(table, held, choice, (card) => {
    chosen = chosen.includes(card) ? chosen.filter((other) => other !== card) : [...chosen, card];
    chosen = chosen.slice(-choice.wanted);
    mark();
    if (!confirm.disabled) confirm.focus({ preventScroll: true });
  });
  mark();
  return [confirm];
}

function askForClaim(table, starter, choice, onMove) {
  table.layOut(choice.cards, starter);
  table.say(); // The last caption is about other cards.
  const points = input({ type: "number", min: 0, max: choice.most, required: true, className: "claim" });
  withAttributes(points, { "aria-label": "Points" });
  const claim = () => points.reportValidity() && onMove(String(points.valueAsNumber));
  points.addEventListener("keydown", (event) => {
    if (event.key === "Enter") claim();
  });
  const key = (_, number) => Object.assign(button(String(number), () => (points.value = number)), { tabIndex: -1 });
  table.hand.replaceChildren(html("div", "numbers", ...Array.from({ length: choice.most + 1 }, key)));
  return [points, button("Claim", claim, "primary")];
}

/** Calls `onMove` with the move as text. `extras` are more buttons to go under the hand. */
export function ask(table, state, onMove, extras = []) {
  const { choice } = state;
  const held = state.table.held[0];
  let controls = [];
  if (choice.phase === "discard") controls = askForDiscard(table, held, choice, onMove);
  else if (choice.phase === "claim") controls = askForClaim(table, state.table.starter, choice, onMove);
  else cardButtons(table, held, choice, onMove);
  const question = withAttributes(html("strong", "question", choice.question), { role: "status" });
  table.actions.replaceChildren(question, html("div", "row", ...controls, ...extras));
  const hasKeyboard = matchMedia("(hover: hover)").matches;
  if (choice.phase === "claim" && hasKeyboard) controls[0].focus({ preventScroll: true });
}

/** Nothing can be tapped while a move is on its way. */
export function freeze(table) {
  for (const control of table.hand.querySelectorAll("button")) control.inert = true;
  for (const control of table.actions.querySelectorAll("button, input")) control.disabled = true;
}

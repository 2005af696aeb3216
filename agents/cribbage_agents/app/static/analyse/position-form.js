// Setting up a position, by typing or with a keypad of ranks and suits.
import { go } from "../address.js";
import { RANKS, SUIT_KEYS, button, checkbox, input, labelled, select, withAttributes } from "../elements.js";
import { html, rank } from "../shared.js";

const CARD_FIELDS = {
  hand: ["Your hand", "5H 5C 6D 7S JD KC"],
  plays: ["Play so far", "nothing yet"],
  starter: ["Starter", "not known"],
  discards: ["You threw", "not known"],
};
const PLACES = {
  2: [[1, "Pone"], [0, "Dealer"]],
  3: [[1, "Pone"], [2, "Second player"], [0, "Dealer"]],
  4: [[1, "Pone"], [2, "Dealer's partner"], [3, "Pone's partner"], [0, "Dealer"]],
};

/** Its keys write into the field that `target` returns. A suit joins the last rank. */
function keypad(target) {
  const edit = (change) => () => (target().value = change(target().value.trim()).trim());
  const word = (text) => edit((typed) => `${typed} ${text}`);
  const suitKey = ({ letter, sign, name }) => {
    const addSuit = edit((typed) => typed.replace(/([\dATJQK])[CDHS]?$/i, `$1${letter}`));
    return withAttributes(button(sign, addSuit, `key suit-${letter}`), { "aria-label": name });
  };
  const keys = html("div", "keypad",
    ...RANKS.map((letter) => button(rank(letter), word(rank(letter)), "key")),
    button("go", word("go")),
    ...SUIT_KEYS.map(suitKey),
    withAttributes(button("⌫", edit((typed) => typed.replace(/[^\s,]*$/, ""))), { "aria-label": "Delete the last card" }),
    button("Clear", edit(() => ""), "double"));
  for (const key of keys.children) key.tabIndex = -1; // With a keyboard, one types.
  return keys;
}

function cardFields(fields) {
  const boxes = {};
  const rows = [];
  let target;
  for (const [name, [label, placeholder]] of Object.entries(CARD_FIELDS)) {
    const value = (fields[name] ?? "").replaceAll(",", " ");
    const box = input({ name, value, placeholder, spellcheck: false, autocomplete: "off", autocapitalize: "characters" });
    const aim = () => {
      target = box;
      for (const each of rows) each.classList.toggle("aimed", each === row);
    };
    // Its label aims the keypad without calling up a phone's own keyboard.
    const row = html("div", "card-field", Object.assign(button(label, aim), { tabIndex: -1 }), box);
    withAttributes(box, { "aria-label": label }).onfocus = aim;
    boxes[name] = box;
    rows.push(row);
  }
  boxes.hand.required = true;
  boxes.hand.onfocus();
  return [boxes, html("div", "card-fields", ...rows, keypad(() => target))];
}

export function positionForm(fields) {
  const [boxes, cards] = cardFields(fields);
  const players = select([[2, "Two"], [3, "Three"], [4, "Four"]], fields.players);
  const scores = input({ value: fields.scores ?? "", placeholder: "0, 0" });
  const preset = select(["standard", "short", "kitty"].map((name) => [name, name]), fields.preset);
  const rules = input({ value: fields.rules ?? "", placeholder: "target=91", spellcheck: false });
  const [quickLabel, quick] = checkbox("Quick: play out sample deals (rollouts) in place of a solve", fields.quick === "true");
  const placeField = html("div", "");
  let place;
  players.onchange = () => {
    place = select([["", "Next to move"], ...PLACES[players.value]], place?.value ?? fields.after_dealer);
    placeField.replaceChildren(labelled("You are", place));
  };
  players.onchange();
  const more = html("details", "", html("summary", "", "Players and rules"),
    html("div", "fields", labelled("Players", players), labelled("Rules", preset), labelled("House rules", rules)), quickLabel);
  const form = html("form", "stack",
    cards, html("div", "fields", placeField, labelled("Scores, yours first", scores)), more, html("button", "primary", "Analyse"));
  form.onsubmit = (event) => {
    event.preventDefault();
    go("analyse", {
      ...Object.fromEntries(Object.entries(boxes).map(([name, box]) => [name, box.value.trim()])),
      after_dealer: place.value,
      scores: scores.value.trim(),
      players: players.value === "2" ? "" : players.value,
      preset: preset.value === "standard" ? "" : preset.value,
      rules: rules.value.trim(),
      quick: quick.checked || "",
    });
  };
  return form;
}

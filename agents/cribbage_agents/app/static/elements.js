// Small elements that every screen uses. Text always goes in as text.
import { SUITS, cardFace, html, rank, tag } from "./shared.js";

const SUIT_NAMES = { C: "clubs", D: "diamonds", H: "hearts", S: "spades" };
const RANK_NAMES = { A: "ace", J: "jack", Q: "queen", K: "king" };

export const RANKS = [..."A23456789TJQK"];
export const SUIT_KEYS = Object.entries(SUITS).map(([letter, sign]) => ({ letter, sign, name: SUIT_NAMES[letter] }));

export const fixed = (number, digits) => (Number(number.toFixed(digits)) + 0).toFixed(digits).replace("-", "−");
export const percent = (chance, digits = 1) => `${fixed(100 * chance, digits)}%`;
export const signed = (number) => (number >= 0.005 ? "+" : "") + fixed(number, 2);
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export function spoken(card) {
  const name = RANK_NAMES[card[0]] ?? rank(card);
  return card[1] ? `${name} of ${SUIT_NAMES[card[1]]}` : name;
}

export function withAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

export function button(label, onclick, look = "") {
  return Object.assign(html("button", look, ...[label].flat()), { type: "button", onclick });
}

export function link(label, href, look = "") {
  return Object.assign(html("a", look, ...[label].flat()), { href });
}

export const input = (properties) => Object.assign(html("input", ""), properties);
export const labelled = (label, control) => html("label", "field", html("span", "", label), control);
export const tags = (cards) => html("span", "tags", ...cards.map(tag));
export const slot = (card, look) => html("div", "slot", cardFace(card, look));
export const cardRow = (cards, look) => html("div", "cards", ...cards.map((card) => slot(card, look)));
export const panel = (title, ...children) => html("section", "panel box", html("h2", "", title), ...children);

/** `options` are [value, label] pairs. */
export function select(options, value) {
  const element = html("select", "", ...options.map(([each, label]) => new Option(label, each)));
  if (options.some(([each]) => String(each) === String(value))) element.value = value;
  return element;
}

export function checkbox(label, checked) {
  const box = input({ type: "checkbox", checked });
  return [html("label", "check", box, label), box];
}

export function problem(error) {
  const text = capital(error.message).replace(/([^.?])$/, "$1.");
  return withAttributes(html("p", "problem", text), { role: "alert" });
}

/** A sentence in which the server has put cards in braces. */
export function withCards(sentence) {
  const parts = sentence.split(/[{}]/).map((part, at) => (at % 2 ? tags(part.split(" ")) : part));
  return html("p", "", ...parts);
}

/** A bar that is filled to a share of its width. */
export function bar(share) {
  const fill = html("i", "");
  fill.style.width = `${100 * share}%`;
  return html("span", "bar", fill);
}

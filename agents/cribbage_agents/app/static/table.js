// The table: the board, the seats and the cards in the middle, as the server describes them.
import { cardRow, slot, tags, withAttributes } from "./elements.js";
import { Board, html } from "./shared.js";

const PERSON = 0;

export function itemList(items) {
  const row = ({ kind, cards, points }) =>
    html("li", "", html("span", "kind", kind), tags(cards), html("b", "", points));
  return html("ul", "items", ...items.map(row));
}

export const pointsBadge = (points) => html("strong", "points", `+${points}`);

function place(label, content, look) {
  return html("div", `place ${look}`, html("p", "soft", ...[label].flat()), content);
}

export class Table {
  constructor({ names, layouts }) {
    this.names = names;
    this.layouts = layouts;
    this.others = html("div", "others");
    this.middle = html("div", "middle");
    this.caption = withAttributes(html("p", "caption"), { "aria-live": "polite" });
    this.own = html("div", "own");
    this.hand = html("div", "hand");
    this.actions = html("div", "actions");
    const drawing = document.createElementNS("http://www.w3.org/2000/svg", "svg");
    withAttributes(drawing, { id: "board", role: "img", "aria-label": "The board" });
    const felt = html("div", "felt", this.others, this.middle, this.caption, this.own, this.hand, this.actions);
    this.element = html("section", `table for-${names.length}`, drawing, felt);
  }

  sideOf(seat) {
    return seat % this.layouts.wide.holes.length;
  }

  seat(seat, table, acting) {
    const name = withAttributes(html("span", "clip", this.names[seat]), { title: this.names[seat] });
    const roles = [];
    if (seat === table.dealer) roles.push("dealer");
    if (seat !== PERSON && this.sideOf(seat) === PERSON) roles.push("partner");
    const held = seat === PERSON ? [] : table.held[seat].map((card) => slot(card));
    const played = table.played[seat].map((card) => slot(card, "played"));
    return html("div", `seat side-${this.sideOf(seat)} ${seat === acting ? "acting" : ""}`,
      html("span", "score", table.pegs[this.sideOf(seat)][0]),
      html("div", "who", html("span", "name", name), html("span", "role", roles.join(", "))),
      html("div", "cards", ...held, ...played));
  }

  /** `laid` is a card that has just come to the middle. */
  draw(table, acting, laid) {
    this.board ??= new Board(this.layouts.wide); // It finds its place in the page, so not sooner.
    this.board.show(table.pegs);
    const seats = this.names.map((_, seat) => this.seat(seat, table, acting));
    this.own.replaceChildren(seats[PERSON]);
    this.others.replaceChildren(...seats.slice(1));
    this.hand.replaceChildren(cardRow(table.held[PERSON]));
    const fresh = (card) => (card === laid ? "laid" : "");
    const pile = table.pile.map(([seat, card]) => slot(card, `side-${this.sideOf(seat)} ${fresh(card)}`));
    const isInThePlay = table.starter && (pile.length || table.held.some((cards) => cards.length));
    this.middle.replaceChildren(
      place("Starter", cardRow([table.starter], fresh(table.starter)), "starter"),
      place(["Count ", html("strong", "count", table.count)], html("div", "cards", ...pile), isInThePlay ? "pile" : "pile unused"),
      place(table.dealer === PERSON ? "Your crib" : "Crib", cardRow(table.crib), "crib"));
  }

  /** A hand or a crib beside the starter, in place of the middle, with what it is worth if known. */
  layOut(cards, starter, ...count) {
    const shown = html("div", "shown", cardRow(cards), cardRow([starter], "lit"));
    this.middle.replaceChildren(html("div", "counting", shown, ...count));
  }

  say(...words) {
    this.caption.replaceChildren(...words);
  }

  /** Put these buttons under the hand, and give the keyboard to the first. */
  offer(...buttons) {
    this.actions.replaceChildren(...buttons);
    buttons[0]?.focus({ preventScroll: true });
  }
}

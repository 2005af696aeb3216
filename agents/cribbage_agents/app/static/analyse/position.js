// The position at a step: the play so far, the hand, and the ways to go back or change it.
import { address, go } from "../address.js";
import { RANKS, button, capital, cardRow, link, select, slot, spoken, withAttributes } from "../elements.js";
import { html, rank } from "../shared.js";

function playSoFar(moment) {
  const side = (seat) => (seat === moment.seat ? "side-0" : "side-1");
  const cards = moment.plays.filter(([, card]) => card !== "go");
  const ofEarlierCounts = cards.slice(0, cards.length - moment.pile.length);
  const laid = (play) => {
    const [seat, card] = play;
    if (card === "go") return html("div", "said soft", "go");
    return slot(card, `${side(seat)} ${ofEarlierCounts.includes(play) ? "played" : ""}`);
  };
  return html("div", "cards", ...moment.plays.map(laid));
}

/** Each card of the hand lies under a list of ranks to change it for. */
function ownHand(moment, fields) {
  const changeable = (card) => {
    const ranks = select([["", "Change to"], ...RANKS.map((letter) => [letter, rank(letter)])]);
    withAttributes(ranks, { "aria-label": `Change your ${spoken(card)}`, title: "Change this card" });
    ranks.onchange = () => {
      const hand = moment.root_hand.with(moment.root_hand.indexOf(card), ranks.value);
      go("analyse", { ...fields, hand: hand.join(",") });
    };
    const each = slot(card);
    each.append(ranks);
    return each;
  };
  return html("div", "cards changeable", ...moment.hand.map(changeable));
}

function copyLink() {
  const copy = button("Copy link", async () => {
    await navigator.clipboard.writeText(location.href);
    copy.textContent = "Copied";
  }, "quiet");
  return copy;
}

export function positionPanel(moment, fields, line) {
  const place = (label, cards, look = "") => html("div", `place ${look}`, html("p", "soft", ...[label].flat()), cards);
  const places = [place("Your hand · tap to change", ownHand(moment, fields))];
  if (moment.starter) places.push(place("Starter", cardRow([moment.starter])));
  if (moment.plays.length) {
    places.push(place(["Count ", html("strong", "count", moment.count)], playSoFar(moment), "pile"));
  }
  const upTo = (steps) => address("analyse", { ...fields, line: line.slice(0, steps).join(" ") });
  const back = line.length ? [link("‹ Back", upTo(line.length - 1), "button quiet"), link("Start of line", upTo(0), "button quiet")] : [];
  const title = html("h2", "", `${capital(moment.names[moment.seat])}, at ${moment.link.scores.replaceAll(",", "–")}`);
  return html("section", "panel box position",
    html("div", "row spread", title, html("div", "row", ...back, copyLink())),
    html("div", "places", ...places));
}

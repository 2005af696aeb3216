// The selector after each suit keeps a phone from drawing it as an emoji.
const SUITS = { C: "♣\ufe0e", D: "♦\ufe0e", H: "♥\ufe0e", S: "♠\ufe0e" };

const rank = (name) => name[0].replace("T", "10");
const suitOf = (name) => SUITS[name[1]] ?? ""; // A transcript may give a rank alone.
const ink = (name) => ("DH".includes(name[1]) ? "red" : "");
const tag = (name) => html("span", `tag ${ink(name)}`, rank(name) + suitOf(name));

/** A card, which lies face down if it has no name. */
function cardFace(name, look = "") {
  if (name === null) return html("div", "card back");
  const suit = suitOf(name);
  const face = html("div", `card ${ink(name)} ${look}`,
    rank(name), html("small", "", suit), html("span", "pip", suit));
  face.dataset.card = name;
  return face;
}

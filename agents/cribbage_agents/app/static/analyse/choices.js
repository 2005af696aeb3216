// What can be picked at a step: one's own moves with their figures, or another seat's replies.
import { RANKS, bar, capital, fixed, link, panel, percent, signed, spoken, tags, withAttributes, withCards } from "../elements.js";
import { html, rank } from "../shared.js";
import { behind, orderNote } from "../verdict.js";

const NO_CARD = "none";

/** A row is a link if the line goes on from it. Each cell of the heading is [label, class]. */
function choiceTable(columns, rows) {
  const cells = (contents) => contents.map((content, at) => html("span", columns[at][1] ?? "", ...[content].flat()));
  const row = ({ contents, href, look = "" }) =>
    (href ? link(cells(contents), href, `choice ${look}`) : html("div", `choice ${look}`, ...cells(contents)));
  const heading = html("div", "choice heading", ...cells(columns.map(([label]) => label)));
  return html("div", "choices", heading, ...rows.map(row));
}

function winChance({ win_chance, win_chance_ci95: [low, high] }) {
  const margin = Math.max(high - win_chance, win_chance - low);
  return [html("b", "", percent(win_chance, 2)), html("small", "soft", ` ±${fixed(100 * margin, 2)}`)];
}

const roughly = (chance) => (chance > 0.0005 && chance < 0.01 ? "<1%" : percent(chance, 0));
const share = (chance, most = 1) => [bar(chance / most), html("span", "number", roughly(chance))];

function whoseCrib({ after_dealer, players }) {
  if (after_dealer === 0) return "your own crib";
  if (players === 4 && after_dealer === 2) return "your partner's crib";
  return players === 2 ? "your opponent's crib" : "an opponent's crib";
}

/** `linkFor` gives the address after a move, if there is one. */
export function ownMoves({ advice, why }, linkFor) {
  const isDiscard = advice.phase === "discard";
  const hasMix = advice.moves[0].mix !== null;
  const columns = [[isDiscard ? "Throw" : "Play", isDiscard ? "two" : "one"], ["Win chance", "chance"], ["Behind"]];
  if (isDiscard) columns.push(["Hand", "extra"], ["Crib", "extra"], ["Play", "extra"], ["Points"]);
  else columns.push(["Pegging", hasMix ? "extra" : ""]);
  if (hasMix) columns.push(["Mix", "share"]);
  const rows = advice.moves.map((move, place) => {
    const contents = [tags(move.cards), winChance(move), behind(move, place)];
    if (isDiscard) contents.push(fixed(move.hand, 2), signed(move.crib), signed(move.pegging), fixed(move.points, 2));
    else contents.push(signed(move.points));
    if (hasMix) contents.push(share(move.mix));
    return { contents, href: linkFor(move), look: move.level ? "best" : "" };
  });
  const reasons = html("div", "why", ...why.map(withCards));
  const title = isDiscard ? `What to throw to ${whoseCrib(advice)}` : "What to play";
  const mixNote = hasMix ? html("p", "soft", "Mix is how often the solved strategy plays each card from this hand.") : "";
  return panel(title, reasons, choiceTable(columns, rows), orderNote(advice.moves), mixNote);
}

/** The mix with which the next seat answers a move. */
export function replies(moment, move, linkFor) {
  const most = move.replies[0].chance;
  const rows = move.replies.map((reply) => {
    const step = reply.card === NO_CARD ? "go" : reply.card;
    const contents = [step === "go" ? "Go" : tags([step]), share(reply.chance, most), percent(reply.win_chance, 2), signed(reply.points)];
    return { contents, href: moment.steps.includes(step) ? linkFor(step) : null };
  });
  const columns = [["Reply", "one"], ["How often", "share"], ["You then win"], ["Pegging"]];
  return panel(`${capital(moment.names[moment.turn])} replies`, choiceTable(columns, rows));
}

/** Where no figures are known, any card that fits can be picked. */
export function anyStep(moment, linkFor, title) {
  const key = (step) => withAttributes(link(step === "go" ? "Go" : rank(step), linkFor(step), "button key"),
    { "aria-label": RANKS.includes(step) ? spoken(step) : step });
  const why = "How often each card comes is worked out only for the first reply to a card that you chose. Pick one to go on.";
  return panel(title, html("div", "keypad", ...moment.steps.map(key)), html("p", "soft", why));
}

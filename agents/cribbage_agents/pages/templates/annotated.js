const { sides, firstSide } = data;
const MISTAKES = steps.flatMap((step, at) => (step.verdict?.mistake ? [at] : []));
const STACKED = sides.map((_, n) => (firstSide + n) % sides.length); // The graph's sides, from the bottom.
const WIDTH = LAST + 1; // The graph starts before the first step.
const BLUNDER = 3; // A cost from which a mistake gets a bigger mark.

const fixed = (number, digits) => (Number(number.toFixed(digits)) + 0).toFixed(digits).replace("-", "−");
const percent = (number) => `${fixed(number, 1)}%`;
const signed = (number) => (number >= 0.05 ? "+" : "") + percent(number);
const sideName = (n) => names.filter((_, seat) => side(seat) === n).join(" and ");
const madeAt = (at) => steps[at].verdict.moves.find((move) => move.made);
const chanceAt = (n, at) => sides[n].chances[Math.min(at + 1, LAST)];
const across = (at) => `${(100 * (at + 1)) / WIDTH}%`;
const cells = (tagName, texts) => texts.map((text) => html(tagName, "", text));

/** How far down the graph a side's band starts. */
function depth(n, at) {
  return STACKED.slice(0, STACKED.indexOf(n) + 1).reduce((left, below) => left - chanceAt(below, at), 100);
}

function drawAreas() {
  const edge = (n) => [-1, ...steps.keys()].map((at) => `${at + 1},${depth(n, at)}`).join(" ");
  const area = (n) => svg("polygon", { class: `side-${n}`, points: `0,100 ${edge(n)} ${WIDTH},100` });
  $("areas").setAttribute("viewBox", `0 0 ${WIDTH} 100`);
  $("areas").replaceChildren(
    ...[...STACKED].reverse().map(area),
    svg("path", { d: `M0,50H${WIDTH}${DEALS.slice(1).map((at) => `M${at},0V100`).join("")}` }),
    ...STACKED.slice(0, -1).map((n) => svg("polyline", { points: edge(n) })),
  );
}

function mistakeMark(at) {
  const { seat } = steps[at], { cost } = madeAt(at);
  const mark = html("span", `mark side-${side(seat)} ${cost >= BLUNDER ? "big" : ""}`);
  mark.title = `${names[seat]}: a mistake that cost ${percent(cost)}`;
  mark.dataset.step = at;
  mark.style.left = across(at);
  mark.style.top = `${depth(side(seat) === STACKED.at(-1) ? STACKED.at(-2) : side(seat), at)}%`;
  return mark;
}

function dealNumber(at, deal) {
  const number = html("span", "deal", deal + 1);
  number.style.left = across(at - 1);
  return number;
}

function drawLuck() {
  const heading = (n) => html("th", `side-${n}`, html("div", "name", html("span", "dot"), html("span", "clip", sideName(n))));
  const row = (label, part, format, look = "") =>
    html("tr", look, html("th", "", label), ...cells("td", STACKED.map((n) => format(sides[n][part]))));
  $("luck").replaceChildren(
    html("tr", "", html("td", ""), ...STACKED.map(heading)),
    row("At the start", "start", percent),
    row("Luck", "luck", signed, "main"),
    row("of the deal", "deal", signed, "part"),
    row("of the cut", "cut", signed, "part"),
    row("of hidden cards", "hidden", signed, "part"),
    row("Skill", "skill", signed, "main"),
    row("Result", "result", percent, "total"),
  );
}

function moveRow({ cards, made, chance, cost, margin, points }, place) {
  const behind = place ? [percent(cost), html("small", "", ` ±${fixed(margin, 1)}`)] : ["best"];
  return html("tr", made ? "made" : "",
    html("td", "", html("span", "place", place + 1), ...cards.map(tag)),
    html("td", "", percent(chance)), html("td", "", ...behind), html("td", "", fixed(points, 2)));
}

function opinion({ mistake, moves }) {
  if (moves[0].made) return "The best move.";
  const { cost, margin } = madeAt(now);
  if (mistake) return `A mistake, which cost ${percent(cost)} of a win.`;
  return cost > margin ? "Close to the best move." : "No clear cost.";
}

function drawVerdict({ verdict }) {
  $("verdict").hidden = !verdict;
  if (!verdict) return;
  $("note").append(" ", html("strong", verdict.mistake ? "mistake" : "", opinion(verdict)));
  $("moves").replaceChildren(...verdict.moves.map(moveRow));
  $("ranking").scrollTop = 0;
  $("advise").replaceChildren(...verdict.advise.split(/( )/).map((word) => (word === " " ? word : html("span", "", word))));
}

function drawChances() {
  const entry = (n) => html("span", `name side-${n}`,
    html("span", "dot"), html("span", "clip", sideName(n)), html("b", "", percent(chanceAt(n, now))));
  $("legend").replaceChildren(...STACKED.map(entry));
  $("cursor").style.left = across(now);
  const count = MISTAKES.length, place = MISTAKES.indexOf(now) + 1;
  $("which").textContent = place ? `Mistake ${place} of ${count}` : `${count || "No"} mistake${count === 1 ? "" : "s"}`;
}

function goToPointer({ clientX }) {
  const { left, width } = $("graph").getBoundingClientRect();
  go(Math.max(0, Math.min(Math.round(((clientX - left) / width) * WIDTH) - 1, LAST)));
}

$("graph").onclick = (event) => ("step" in event.target.dataset ? go(Number(event.target.dataset.step)) : goToPointer(event));
PARTS.push(drawVerdict, drawChances);
TARGETS["previous-mistake"] = () => MISTAKES.findLast((at) => at < now) ?? now;
TARGETS["next-mistake"] = () => MISTAKES.find((at) => at > now) ?? now;
Object.assign(KEYS, { p: "previous-mistake", P: "previous-mistake", n: "next-mistake", N: "next-mistake" });
drawAreas();
drawLuck();
$("marks").replaceChildren(...DEALS.map(dealNumber), ...MISTAKES.map(mistakeMark));

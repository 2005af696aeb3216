const MISTAKES = steps.flatMap((step, at) => (step.verdict?.mistake ? [at] : []));

const sideName = (n) => names.filter((_, seat) => side(seat) === n).join(" and ");

function moveRow({ cards, made, chance, cost, margin, matchPoints, points }, place) {
  return html("tr", made ? "made" : "",
    html("td", "", html("span", "place", place + 1), ...cards.map(tag)),
    html("td", "", chance),
    html("td", "", cost, " ", html("small", "", margin)),
    html("td", "", matchPoints),
    html("td", "", points));
}

/** A command whose lines break only between words, and not inside --starter. */
function unbroken(command) {
  return command.split(/( )/).map((word) => (word === " " ? word : html("span", "", word)));
}

function drawVerdict({ verdict }) {
  $("verdict").hidden = !verdict;
  if (!verdict) return;
  $("note").append(" ", html("strong", verdict.mark ?? "", verdict.opinion));
  $("why").textContent = verdict.why;
  $("moves").replaceChildren(...verdict.moves.map(moveRow));
  $("ranking").scrollTop = 0;
  $("method").textContent = verdict.method;
  $("advise").replaceChildren(...unbroken(verdict.advise));
}

function legendEntry(n) {
  return html("span", `name side-${n}`,
    html("span", "dot"),
    html("span", "wrap", sideName(n)),
    html("b", "", `${chanceAt(n, now).toFixed(1)}%`));
}

function drawChances() {
  $("legend").replaceChildren(html("span", "", "Win chance, all hands seen"), ...stacked.map(legendEntry));
  $("cursor").style.left = across(now);
}

function markedRow(at) {
  const { seat, deal, cards, verdict } = steps[at];
  const button = html("button", `side-${side(seat)}`,
    html("span", "dot"),
    html("span", "what", html("span", "wrap", names[seat]), html("small", "", `deal ${deal + 1}`)),
    html("span", "tags", ...cards.map(tag)),
    html("span", `cost ${verdict.mark}`, html("b", "", verdict.cost), html("small", "", verdict.mark)));
  button.dataset.step = at;
  button.onclick = () => go(at);
  return html("li", "", button);
}

function whichMistake() {
  const count = MISTAKES.length;
  if (MISTAKES.includes(now)) return `Mistake ${MISTAKES.indexOf(now) + 1} of ${count}`;
  return count === 1 ? "1 mistake" : `${count || "No"} mistakes`;
}

function drawMistakes() {
  $("which").textContent = whichMistake();
  for (const button of $("marked").querySelectorAll("button")) {
    button.setAttribute("aria-current", Number(button.dataset.step) === now);
  }
}

PARTS.push(drawVerdict, drawChances, drawMistakes);
TARGETS["previous-mistake"] = () => MISTAKES.findLast((at) => at < now) ?? now;
TARGETS["next-mistake"] = () => MISTAKES.find((at) => at > now) ?? now;
Object.assign(KEYS, { p: "previous-mistake", P: "previous-mistake", n: "next-mistake", N: "next-mistake" });
drawGraph();
$("side-names").append(...stacked.map((n) => html("th", `side-${n}`, html("span", "wrap", sideName(n)))));
$("marked").replaceChildren(...data.worst.map(markedRow));
// On a phone the graph stays at the top, so a step's story must stop short of it.
new ResizeObserver(() => $("story").style.setProperty("--graph", `${$("chances").offsetHeight}px`)).observe($("chances"));

const { steps, names } = data;
const LAST = steps.length - 1;
const DEALS = steps.flatMap((step, at) => (step.kind === "deal" ? [at] : []));
const PLAIN_MS = 900, MS_PER_ITEM = 600;
let board, now = stepInAddress(), timer = null;

const side = (seat) => seat % steps[0].table.pegs.length;

function card(name, look = "") {
  const face = cardFace(name, look);
  // A rank alone could be any of several cards on the table.
  face.classList.toggle("lit", name !== null && suitOf(name) !== "" && steps[now].cards.includes(name));
  return html("div", "slot", face);
}

function seatRow(name, seat) {
  const { table } = steps[now];
  const label = html("span", "wrap", name);
  label.title = name;
  return html("div", `seat panel side-${side(seat)} ${seat === steps[now].seat ? "acting" : ""}`,
    html("div", "who",
      html("div", "name", html("span", "dot"), label),
      html("span", "score", table.pegs[side(seat)][0]),
      html("span", "role", seat === table.dealer ? "dealer" : "")),
    html("div", "cards",
      ...table.held[seat].map((held) => card(held)),
      ...table.played[seat].map((played) => card(played, "played"))));
}

function itemRow({ kind, cards, points }) {
  return html("li", "", html("span", "kind", kind), html("span", "made", ...cards.map(tag)), html("b", "", points));
}

function drawTable({ table }) {
  board.show(table.pegs);
  $("seats").replaceChildren(...names.map(seatRow));
  $("starter").replaceChildren(card(table.starter));
  $("crib").replaceChildren(...table.crib.map((name) => card(name)));
  $("pile").replaceChildren(...table.pile.map(([seat, name]) => card(name, `side-${side(seat)}`)));
  $("count").textContent = table.count;
}

function drawStory(step) {
  $("story").className = step.seat === null ? "panel" : `panel side-${side(step.seat)}`;
  $("headline").replaceChildren(step.headline, " ", html("span", "tags", ...step.cards.map(tag)));
  $("points").textContent = step.points === null ? "" : `${step.points < 0 ? "" : "+"}${step.points}`;
  $("note").textContent = step.note;
  $("items").replaceChildren(...step.items.map(itemRow));
}

function drawControls(step) {
  $("slider").value = now;
  $("where").textContent = `Deal ${step.deal + 1} of ${DEALS.length}`;
  $("auto").textContent = timer === null ? "Play" : "Pause";
  for (const [id, target] of Object.entries(TARGETS)) $(id).disabled = target() === now;
}

const PARTS = [drawTable, drawStory, drawControls];

function draw() {
  for (const drawPart of PARTS) drawPart(steps[now]);
  $("story").scrollIntoView({ block: "nearest" }); // A long count may reach under the footer.
}

// The step that each button goes to, and the button that each key stands for.
const TARGETS = {
  first: () => 0,
  "previous-deal": () => DEALS.findLast((at) => at < now) ?? 0,
  previous: () => Math.max(now - 1, 0),
  next: () => Math.min(now + 1, LAST),
  "next-deal": () => DEALS.find((at) => at > now) ?? LAST,
  last: () => LAST,
};
const KEYS = {
  Home: "first", PageUp: "previous-deal", ArrowLeft: "previous",
  ArrowRight: "next", PageDown: "next-deal", End: "last", " ": "auto",
};

function go(to, playing = false) {
  now = to;
  clearTimeout(timer);
  const pause = PLAIN_MS + MS_PER_ITEM * steps[now].items.length;
  timer = playing && now < LAST ? setTimeout(playOn, pause) : null;
  draw();
}

function playOn() {
  go((now + 1) % steps.length, true);
  keepStepInAddress();
}

function press(id) {
  if (id === "auto" && timer === null) playOn();
  else go(id === "auto" ? now : TARGETS[id]());
}

function stepInAddress() {
  return Math.min(Number(location.hash.match(/^#step=(\d+)$/)?.[1] ?? 0), LAST);
}

function keepStepInAddress() {
  if (stepInAddress() !== now) history.replaceState(null, "", `#step=${now}`);
}

function layOut() {
  board = new Board(chooseLayout(data.layouts));
  draw();
}

$("slider").oninput = () => go($("slider").valueAsNumber);
addEventListener("keydown", (event) => {
  const pressesAButton = event.key === " " && event.target.matches("button:enabled, summary");
  if (!(event.key in KEYS) || pressesAButton || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  press(KEYS[event.key]);
});
// Not at every step of a held key or a dragged slider: browsers limit how often the address changes.
for (const type of ["click", "keyup", "change"]) addEventListener(type, keepStepInAddress);
addEventListener("hashchange", () => go(stepInAddress()));
narrow.onchange = layOut;

/** Called last, so that the annotated replay can first add to PARTS, TARGETS and KEYS. */
function start() {
  for (const id of Object.values(KEYS)) $(id).onclick = () => press(id);
  layOut();
}

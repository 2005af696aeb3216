const ADDERS = [1, 2, 3, 5];
// Pixels from a peg's centre. A finger on the peg carries it anywhere. One that is only within reach
// carries it if it sets off along the lane, and scrolls the page if it sets off up or down.
const ON_PEG = 8, REACH = 16;
const CLEARLY = 1.6; // Another side's pegs must be so many times as far, or neither is picked up.
// A peg drops into a hole within so many holes along its lane, and so many lanes' widths across it.
// On another street than the front peg's it must be over its lane, since a slip there costs more.
const ALONG = 3, ACROSS = { sameStreet: 0.75, otherStreet: 0.5 };
const WIDEST_LANE = 36; // Pixels.

await waitForStorage();
let game = load(), board, drag = null;

const position = () => game.history.at(-1);
const shownPegs = () => position().pegs.slice(0, position().lanes);
const nameOf = (lane) => game.names[lane].trim() || data.colours[lane];
const finisher = (pegs) => pegs.findIndex(([front]) => front === data.target);
const winner = () => finisher(shownPegs());
const signed = (points) => (points < 0 ? `\u2212${-points}` : `+${points}`);
const distance = ([x1, y1], [x2, y2]) => Math.hypot(x1 - x2, y1 - y2);
const nearest = (things, away) => things.reduce((best, thing) => (away(thing) < away(best) ? thing : best));
const aroundPeg = (pixels) => Math.max(pixels / $("board").getScreenCTM().a, PEG_RADIUS);
const laneWidth = (holes) => holes[1][0][1] - holes[0][0][1];
/** A lane's pegs with its score corrected. The back peg gives way, to stay behind. */
const corrected = (score, back) => [score, Math.min(back, score - 1)];

function status() {
  const scores = shownPegs().map(([front]) => front);
  if (winner() >= 0) {
    const bestLoser = Math.max(0, ...scores.filter((score) => score < data.target));
    return `${nameOf(winner())} ${data.wins[bestLoser]}`;
  }
  const before = game.history.at(-2)?.pegs ?? position().pegs;
  const moved = scores.findIndex((score, lane) => score !== before[lane][0]);
  if (moved < 0 || !scores.some(Boolean)) return "Drag a back peg past the front one to score.";
  return `${nameOf(moved)} ${signed(scores[moved] - before[moved][0])}`;
}

function draw() {
  if (board?.pegs.length !== position().lanes) return layOut();
  board.show(shownPegs());
  [...$("players").children].forEach((player, lane) => {
    player.querySelector(".score").textContent = position().pegs[lane][0];
    player.classList.toggle("won", lane === winner());
    for (const button of player.querySelectorAll("button")) button.disabled = winner() >= 0;
  });
  $("status").textContent = status();
  $("status").classList.toggle("won", winner() >= 0);
  $("lanes").value = position().lanes;
  $("undo").disabled = game.history.length === 1;
}

function playerPanel(_, lane) {
  const name = Object.assign(html("input", ""), {
    value: game.names[lane], placeholder: data.colours[lane], maxLength: data.maxName,
    ariaLabel: `${data.colours[lane]} lane's name`, spellcheck: false,
  });
  name.oninput = () => {
    game.names[lane] = name.value;
    save(game);
    draw();
  };
  // The browser's own undo reaches into any field that was typed in, with the focus or without.
  name.onbeforeinput = (event) => {
    if (event.inputType.startsWith("history") && document.activeElement !== name) event.preventDefault();
  };
  const adders = ADDERS.map((points) => {
    const button = html("button", "", signed(points));
    button.onclick = () => {
      const [front] = position().pegs[lane];
      commit(withPegs(lane, [Math.min(front + points, data.target), front]));
    };
    return button;
  });
  return html("div", `player panel side-${lane}`,
    html("span", "dot"), name, html("span", "score"), html("div", "adders", ...adders));
}

/** Draws the board, with lanes as wide as the height that the page has to spare allows. */
function fitBoard() {
  letGo();
  const shapes = chooseLayout(data.layouts[position().lanes]);
  const [width, height] = shapes.size;
  const scale = $("board").clientWidth / width;
  $("board").style.maxHeight = `${height * Math.max(scale, WIDEST_LANE / laneWidth(shapes.holes))}px`;
  board = new Board(shapes, Math.max($("board").clientHeight / (height * scale), 1));
  draw();
}

function layOut() {
  $("players").replaceChildren(...shownPegs().map(playerPanel));
  fitBoard();
}

function withPegs(lane, pair) {
  return { lanes: position().lanes, pegs: position().pegs.map((other, at) => (at === lane ? pair : other)) };
}

/** A lane that comes back keeps its score, but takes back a win if the game has a winner already. */
function withLanes(lanes) {
  const pegs = position().pegs.map(([front, back], lane) => {
    const comesBack = position().lanes <= lane && lane < lanes;
    const wonToo = comesBack && front === data.target && lane !== finisher(position().pegs);
    return wonToo ? corrected(Math.max(back, 0), back) : [front, back];
  });
  return { lanes, pegs };
}

function commit(next) {
  letGo();
  if (JSON.stringify(next) !== JSON.stringify(position())) {
    game.history.push(next);
    save(game);
  }
  draw();
}

function undo() {
  letGo();
  if (game.history.length > 1) {
    game.history.pop();
    save(game);
  }
  draw();
}

function onBoard(event) {
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform($("board").getScreenCTM().inverse());
  return [x, y];
}

/** The peg that a press at this point means, if that is clear. */
function pegAt(point) {
  const pegs = [];
  board.at.forEach((holes, lane) => {
    holes.forEach((hole, which) => pegs.push({ lane, hole, peg: board.pegs[lane][which], from: board.place(lane, hole) }));
  });
  const away = ({ from }) => distance(from, point);
  const held = nearest(pegs, away);
  const othersPegs = pegs.filter(({ lane }) => lane !== held.lane);
  const rival = nearest(othersPegs, away);
  return away(held) <= aroundPeg(REACH) && away(rival) >= CLEARLY * away(held) ? held : null;
}

function pickUp(event) {
  const point = onBoard(event);
  const held = pegAt(point);
  if (drag || event.button !== 0 || !held) return;
  document.activeElement.blur(); // Or Ctrl+Z would go to a name that was being typed.
  // The peg keeps its distance from the finger, so that a tap moves nothing.
  drag = { ...held, pointer: event.pointerId, offset: held.from.map((at, axis) => at - point[axis]) };
  drag.onPeg = distance(held.from, point) <= aroundPeg(ON_PEG);
  drag.peg.classList.add("lifted");
  $("board").setPointerCapture(event.pointerId);
  carry(event);
}

/** The hole that the lifted peg would drop into from this point, if there is one. */
function holeAt(point) {
  const { lane } = drag;
  const [front] = position().pegs[lane];
  const first = drag.hole === front ? 0 : SPARE;
  const last = winner() >= 0 && front < data.target ? data.target - 1 : data.target;
  const isNear = (hole) => {
    const [x, y] = board.place(lane, hole);
    const across = y === board.place(lane, front)[1] ? ACROSS.sameStreet : ACROSS.otherStreet;
    return Math.abs(x - point[0]) <= ALONG && Math.abs(y - point[1]) <= across * laneWidth(board.holes);
  };
  const holes = Array.from({ length: last - first + 1 }, (_, at) => first + at).filter(isNear);
  return holes.length ? nearest(holes, (hole) => distance(board.place(lane, hole), point)) : null;
}

/** The lane's [front, back] once the lifted peg has dropped into this hole. */
function dropped(hole) {
  const [front, back] = position().pegs[drag.lane];
  if (drag.hole === front) return corrected(hole, back);
  if (hole === front) return [front, back];
  return hole > front ? [hole, front] : [front, hole];
}

function carry(event) {
  if (drag?.pointer !== event.pointerId) return;
  const { lane } = drag;
  const point = onBoard(event).map((at, axis) => at + drag.offset[axis]);
  const hole = holeAt(point);
  drag.pair = dropped(hole ?? drag.hole);
  const [x, y] = hole === null ? point : board.place(lane, hole);
  drag.peg.style.transform = `translate(${x}px, ${y}px)`;
  showBubble(event);
}

/** What the lifted peg would score, above the finger. */
function showBubble(event) {
  const { lane } = drag;
  const [score] = drag.pair;
  const bubble = $("bubble");
  bubble.textContent = `${signed(score - position().pegs[lane][0])} \u2192 ${score}`;
  bubble.className = `side-${lane}`;
  bubble.hidden = false;
  const half = bubble.offsetWidth / 2;
  bubble.style.left = `${Math.min(Math.max(event.clientX, half), innerWidth - half)}px`;
  bubble.style.top = `${Math.max(event.clientY - 36, bubble.offsetHeight)}px`;
}

function letGo() {
  drag?.peg.classList.remove("lifted");
  drag = null;
  $("bubble").hidden = true;
}

$("board").onpointerdown = pickUp;
$("board").onpointermove = carry;
$("board").onpointerup = (event) => {
  if (drag?.pointer === event.pointerId) commit(withPegs(drag.lane, drag.pair));
};
$("board").onpointercancel = (event) => {
  if (drag?.pointer === event.pointerId) commit(position());
};
// Off a peg, the board's touch-action lets the browser start a scroll, which cancels the drag.
$("board").addEventListener("touchstart", (event) => drag?.onPeg && event.preventDefault(), { passive: false });
$("undo").onclick = undo;
$("new").onclick = () => commit(opening(position().lanes));
$("lanes").onchange = () => commit(withLanes(Number($("lanes").value)));
addEventListener("keydown", (event) => {
  const isUndo = event.key.toLowerCase() === "z" && (event.ctrlKey || event.metaKey) && !event.shiftKey;
  if (!isUndo || event.target.matches("input")) return;
  event.preventDefault();
  undo();
});
addEventListener("storage", (event) => { // The same board in another tab.
  if (event.key !== KEY) return;
  game = load();
  layOut();
});
addEventListener("resize", fitBoard);
layOut();

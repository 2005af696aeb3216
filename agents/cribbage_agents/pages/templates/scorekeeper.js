const ADDERS = [1, 2, 3, 5];
const REACH = { mouse: 14, touch: 30 }; // Pixels from a peg within which it is picked up.
const STRAY = 3; // A peg let go so many holes from its lane goes back.
let game = load(), board, drag = null;

const position = () => game.history.at(-1);
const shownPegs = () => position().pegs.slice(0, position().lanes);
const nameOf = (lane) => game.names[lane].trim() || data.colours[lane];
const winner = () => shownPegs().findIndex(([front]) => front === data.target);
const signed = (points) => (points < 0 ? `\u2212${-points}` : `+${points}`);
const distance = ([x1, y1], [x2, y2]) => Math.hypot(x1 - x2, y1 - y2);
const nearest = (things, away) => things.reduce((best, thing) => (away(thing) < away(best) ? thing : best));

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
  const adders = ADDERS.map((points) => {
    const button = html("button", "", signed(points));
    button.onclick = () => {
      const [front] = position().pegs[lane];
      commit(withPegs(lane, front, Math.min(front + points, data.target)));
    };
    return button;
  });
  return html("div", `player panel side-${lane}`,
    html("span", "dot"), name, html("span", "score"), html("div", "adders", ...adders));
}

function layOut() {
  letGo();
  board = new Board(data.layouts[position().lanes]);
  $("players").replaceChildren(...shownPegs().map(playerPanel));
  draw();
}

function withPegs(lane, ...holes) {
  const pegs = position().pegs.map((pair, at) => (at === lane ? holes.sort((a, b) => b - a) : pair));
  return { lanes: position().lanes, pegs };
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

function pickUp(event) {
  if (drag || event.button !== 0) return;
  const point = onBoard(event);
  const pegs = board.at.flatMap((holes, lane) => holes.map((hole, which) => (
    { lane, hole, other: holes[1 - which], peg: board.pegs[lane][which], from: board.place(lane, hole) })));
  const held = nearest(pegs, ({ from }) => distance(from, point));
  const reach = (REACH[event.pointerType] ?? REACH.touch) / $("board").getScreenCTM().a;
  if (distance(held.from, point) > Math.max(reach, PEG_RADIUS)) return;
  // The peg keeps its distance from the finger, so that a tap moves nothing.
  drag = { ...held, pointer: event.pointerId, offset: held.from.map((at, axis) => at - point[axis]) };
  drag.peg.classList.add("lifted");
  $("board").setPointerCapture(event.pointerId);
  carry(event);
}

function carry(event) {
  if (drag?.pointer !== event.pointerId) return;
  const { lane, other } = drag;
  const point = onBoard(event).map((at, axis) => at + drag.offset[axis]);
  const away = (hole) => distance(board.place(lane, hole), point);
  const finishTaken = winner() >= 0 && winner() !== lane;
  const free = board.holes[lane].map((_, at) => at + SPARE)
    .filter((hole) => hole !== other && !(finishTaken && hole === data.target));
  const hole = nearest(free, away);
  drag.to = away(hole) > STRAY ? drag.hole : hole;
  const [x, y] = away(hole) > STRAY ? point : board.place(lane, hole);
  drag.peg.style.transform = `translate(${x}px, ${y}px)`;

  const score = Math.max(drag.to, other), bubble = $("bubble");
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
  if (drag?.pointer === event.pointerId) commit(withPegs(drag.lane, drag.to, drag.other));
};
$("board").onpointercancel = (event) => {
  if (drag?.pointer === event.pointerId) commit(position());
};
// A finger on a peg drags it. Anywhere else it still scrolls and zooms.
$("board").addEventListener("touchstart", (event) => drag && event.preventDefault(), { passive: false });
$("undo").onclick = undo;
$("new").onclick = () => commit(opening(position().lanes));
$("lanes").onchange = () => commit({ lanes: Number($("lanes").value), pegs: position().pegs });
addEventListener("keydown", (event) => {
  const isUndo = event.key === "z" && (event.ctrlKey || event.metaKey) && !event.shiftKey;
  if (isUndo && !event.target.matches("input")) undo();
});
addEventListener("storage", (event) => { // The same board in another tab.
  if (event.key !== KEY) return;
  game = load();
  layOut();
});
narrow.onchange = layOut;
layOut();

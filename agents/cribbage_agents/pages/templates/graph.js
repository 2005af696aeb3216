// The graph of the win chance, with a dot for each mistake.
const { sides, stacked } = data; // `stacked` has the sides from the bottom of the graph up.
const WIDTH = LAST + 1; // The graph starts before the first step.
const DOT_REACH = 14; // Pixels from a dot's centre within which a click means that dot.

const chanceAt = (n, at) => sides[n].chances[Math.min(at + 1, LAST)];
const across = (at) => `${(100 * (at + 1)) / WIDTH}%`;
const apart = (one, other) => Math.hypot(one.x - other.x, one.y - other.y);

/** How far down the graph a side's band starts, in %. */
function depth(n, at) {
  let left = 100;
  for (const below of stacked.slice(0, stacked.indexOf(n) + 1)) left -= chanceAt(below, at);
  return left;
}

function drawAreas() {
  const edge = (n) => [-1, ...steps.keys()].map((at) => `${at + 1},${depth(n, at)}`).join(" ");
  const area = (n) => svg("polygon", { class: `side-${n}`, points: `0,100 ${edge(n)} ${WIDTH},100` });
  const evenLine = `M0,50H${WIDTH}`;
  const dealLines = DEALS.slice(1).map((at) => `M${at},0V100`).join("");
  $("areas").setAttribute("viewBox", `0 0 ${WIDTH} 100`);
  $("areas").replaceChildren(
    ...[...stacked].reverse().map(area),
    svg("path", { d: evenLine + dealLines }),
    ...stacked.slice(0, -1).map((n) => svg("polyline", { points: edge(n) })),
  );
}

function dealNumber(at, deal) {
  const number = html("span", "deal", deal + 1);
  number.style.left = across(at - 1);
  return number;
}

function mistakeDot(at) {
  const { seat, verdict } = steps[at];
  const element = html("span", `mark side-${side(seat)} ${verdict.mark}`);
  element.title = `${names[seat]}: ${verdict.opinion}`;
  element.dataset.step = at;
  element.style.left = across(at);
  return { at, element };
}

// Worst first, as the first to be placed stay on the line.
const dots = data.worst.filter((at) => steps[at].verdict.mistake).map(mistakeDot);

/** The height nearest to its own at which a dot covers no other, or else the least crowded one. */
function freeHeight(dot, placed, height) {
  const room = (y) => Math.min(...placed.map((other) => apart({ x: dot.x, y }, other) - dot.radius - other.radius));
  const heights = [dot.y, ...Array(Math.floor(height) + 1).keys()];
  heights.sort((one, other) => Math.abs(one - dot.y) - Math.abs(other - dot.y));
  return heights.find((y) => room(y) >= 0) ?? heights.reduce((best, y) => (room(y) > room(best) ? y : best));
}

function placeDots() {
  const { width, height } = $("graph").getBoundingClientRect();
  const placed = [];
  for (const dot of dots) {
    const own = side(steps[dot.at].seat);
    const line = own === stacked.at(-1) ? stacked.at(-2) : own; // The top band has no line of its own.
    dot.radius = dot.element.offsetWidth / 2;
    dot.x = (width * (dot.at + 1)) / WIDTH;
    dot.y = (height * depth(line, dot.at)) / 100;
    dot.y = freeHeight(dot, placed, height);
    dot.element.style.top = `${dot.y}px`;
    placed.push(dot);
  }
}

/** The step of the dot that is clicked on or near, or else the step under the pointer. */
function stepClicked({ clientX, clientY }) {
  const { left, top, width } = $("graph").getBoundingClientRect();
  const point = { x: clientX - left, y: clientY - top };
  const near = dots.filter((dot) => apart(dot, point) <= DOT_REACH);
  const fromRim = (dot) => apart(dot, point) - dot.radius;
  near.sort((one, other) => fromRim(one) - fromRim(other));
  if (near.length) return near[0].at;
  const step = Math.round((point.x / width) * WIDTH) - 1;
  return Math.max(0, Math.min(step, LAST));
}

function drawGraph() {
  drawAreas();
  const inOrder = [...dots].sort((one, other) => one.at - other.at);
  $("marks").replaceChildren(...DEALS.map(dealNumber), ...inOrder.map((dot) => dot.element));
  $("graph").onclick = (event) => go(stepClicked(event));
  new ResizeObserver(placeDots).observe($("graph"));
}

const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const narrow = matchMedia("(max-width: 700px) and (orientation: portrait)");
const SPARE = -1; // The hole behind the start.

// A clicked button gives up the focus, or Space would press it again. One reached by Tab keeps it.
addEventListener("click", (event) => event.detail > 0 && event.target.closest("button")?.blur());

/** An element. Strings among its children stay text. */
function html(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

function svg(tag, attributes, ...children) {
  const element = document.createElementNS($("board").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** The layout that suits the window. The board's element is limited to a width that suits it. */
function chooseLayout(layouts) {
  const shapes = narrow.matches ? layouts.narrow : layouts.wide;
  $("board").style.maxWidth = `${shapes.size[0] * 2}rem`;
  return shapes;
}

/** Draws the shapes that Python laid out, and moves two pegs along each lane. */
class Board {
  /** `stretch` makes the board taller and its lanes wider. Holes, pegs and labels keep their shape. */
  constructor({ size, strokes, labels, holes }, stretch = 1) {
    const stretched = ([x, y]) => [x, y * stretch];
    const [width, height] = stretched(size);
    this.holes = holes.map((lane) => lane.map(stretched));
    this.pegs = holes.map((_, lane) => [0, 1].map(() => Board.peg(lane)));
    this.at = holes.map(() => [null, null]);
    $("board").setAttribute("viewBox", `0 0 ${width} ${height}`);
    $("board").replaceChildren(
      svg("rect", { class: "wood", x: 0.1, y: 0.1, width: width - 0.2, height: height - 0.2, rx: CORNER }),
      svg("g", { transform: `scale(1 ${stretch})` }, ...strokes.map((line) =>
        svg("polyline", { points: line.points.join(" "), stroke: line.colour, "stroke-width": line.width }))),
      svg("path", {
        class: "holes",
        d: this.holes.flat().map((hole) => `M${hole}h0`).join(""),
        "stroke-width": 2 * HOLE_RADIUS,
      }),
      // Scaled down from a large size, which a browser's smallest font size leaves alone.
      ...labels.map((label) => svg("text", {
        transform: `translate(${stretched(label.centre)}) scale(${label.size / (narrow.matches ? 80 : 100)})`,
        "font-size": 100,
        "font-weight": label.bold ? 700 : 400,
      }, label.text)),
      ...this.pegs.flat(),
    );
  }

  static peg(lane) {
    return svg("g", { class: `peg side-${lane}` },
      svg("circle", { class: "shadow", r: PEG_RADIUS }),
      svg("circle", { class: "head", r: PEG_RADIUS }),
      svg("circle", { class: "shine", cx: -0.13, cy: -0.15, r: 0.11 }));
  }

  place(lane, hole) {
    return this.holes[lane][hole - SPARE];
  }

  /** Show each lane's [front, back]. A peg that is already in one of those holes stays there. */
  show(pegs) {
    pegs.forEach(([front, back], lane) => {
      const [first, second] = this.at[lane];
      this.at[lane] = first === back || second === front ? [back, front] : [front, back];
      this.at[lane].forEach((hole, which) => {
        const peg = this.pegs[lane][which];
        const [x, y] = this.place(lane, hole);
        peg.style.transform = `translate(${x}px, ${y}px)`;
        peg.classList.toggle("front", hole === front);
        peg.dataset.hole = hole;
      });
    });
  }
}

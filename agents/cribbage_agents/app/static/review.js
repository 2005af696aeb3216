// Review: a text to paste or open, and the annotated replay of it or of a saved game.
import { address, go, goInstead } from "./address.js";
import { Cancelled, get, upload } from "./api.js";
import { button, input, labelled, link, panel, problem, withAttributes } from "./elements.js";
import { html } from "./shared.js";
import { waitFor } from "./waiting.js";

const DRAFT = "cribbage-rl-draft";
const EXAMPLE = `players: Ann, Ben
dealer: Ben

Ann: 5D JC QD QH (2S 9S)
Ben: AC 4C JH KC
cut: 8C
play: Q K J A Q J 5 4
crib: 2S 9S 6H 7H
score: 12-17
`;
const HOW_TO_TYPE = [
  ["players:", "Two to four names, clockwise."],
  ["dealer:", "Who deals first."],
  ["A name:", "That player's cards, with the discards in brackets."],
  ["cut:", "The starter."],
  ["play:", "Everyone's cards, in the order that they were laid."],
  ["crib:", "The cards of the crib."],
  ["score:", "Each side's total after the deal."],
];

let lastError = null; // From a text that was sent, for the form to which we then go back.

/** A text area with numbered lines, one of which can be marked. */
function editor() {
  const area = Object.assign(html("textarea", ""), { spellcheck: false, wrap: "off", placeholder: EXAMPLE });
  withAttributes(area, { "aria-label": "Transcript" });
  const numbers = withAttributes(html("pre", ""), { "aria-hidden": true });

  function renumber(marked = 0) {
    const lines = area.value.split("\n").map((_, at) => `${at + 1}\n`);
    if (!marked || marked > lines.length) return numbers.replaceChildren(lines.join(""), "\n");
    const mark = html("mark", "", lines[marked - 1]);
    numbers.replaceChildren(lines.slice(0, marked - 1).join(""), mark, lines.slice(marked).join(""), "\n");
    area.scrollTop = mark.offsetTop - area.clientHeight / 2;
  }

  function write(text) {
    area.value = text;
    area.oninput();
  }

  function pointAt(line) {
    const lines = area.value.split("\n");
    const start = lines.slice(0, line - 1).reduce((sum, text) => sum + text.length + 1, 0);
    area.focus();
    area.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
    renumber(line);
  }

  area.oninput = () => {
    sessionStorage.setItem(DRAFT, area.value);
    renumber();
  };
  area.onscroll = () => (numbers.scrollTop = area.scrollTop);
  write(sessionStorage.getItem(DRAFT) ?? "");
  return { element: html("div", "editor", numbers, area), area, write, pointAt };
}

function showForm(screen) {
  const text = editor();
  const trouble = html("div", "");
  const number = input({ type: "number", min: 1, value: 1, required: true });
  const file = input({ type: "file", hidden: true });
  file.onchange = async () => {
    try {
      const { max_upload } = await get("/api/options");
      if (file.files[0].size > max_upload) {
        throw new Error(`that file is larger than the limit of ${max_upload.toLocaleString("en")} bytes`);
      }
      text.write((await upload("/api/text", file.files[0])).text);
      trouble.replaceChildren();
    } catch (error) {
      trouble.replaceChildren(problem(error));
    }
    file.value = "";
  };
  const form = html("form", "stack", text.element, trouble, html("div", "row",
    html("button", "primary", "Review"), button("Open a file", () => file.click()), file,
    button("Example", () => text.write(EXAMPLE)), html("span", "inline", labelled("Game", number))));
  form.onsubmit = (event) => {
    event.preventDefault();
    go("review", { number: number.value });
  };
  const help = HOW_TO_TYPE.flatMap(([term, meaning]) => [html("dt", "", term), html("dd", "", meaning)]);
  screen.replaceChildren(html("div", "lobby wide",
    panel("Review a game", html("p", "soft", "Paste a transcript, or open a transcript or a game record."), form),
    panel("Typing in a game", html("dl", "help", ...help),
      html("p", "soft", "A blank line starts the next deal. Leave out whatever you do not know, suits too."),
      link("Or review a game that you played here", address("play")))));
  if (lastError) {
    trouble.replaceChildren(problem(lastError));
    const line = lastError.message.match(/^line (\d+)/)?.[1];
    if (line) text.pointAt(Number(line));
    lastError = null;
  }
}

/** The replay comes first from rollouts, which are quick, and then again with its doubts solved. */
async function showReplay(screen, wanted, left) {
  const progress = html("div", "progress");
  const frame = withAttributes(html("iframe", "replay"), { title: "The annotated replay" });
  let decisions = [];
  const step = () => Number(frame.contentWindow.location.hash.match(/\d+/)?.[0] ?? 0);
  const analyse = button("Analyse this move", () => {
    const here = decisions.find((decision) => decision.step >= step()) ?? decisions.at(-1);
    history.replaceState({ step: step() }, ""); // For the Back button.
    go("analyse", here.link);
  });
  analyse.disabled = true;
  const back = wanted.game
    ? link("Download", `/api/games/${encodeURIComponent(wanted.game)}/record`, "button")
    : link("Edit the text", address("review"), "button");
  screen.replaceChildren(html("div", "row toolbar", analyse, back, progress), frame);

  async function show(quick, label, openAt) {
    const found = await waitFor("/api/reviews", { ...wanted, quick }, { place: progress, label, left });
    decisions = found.decisions;
    analyse.disabled = !decisions.length;
    frame.contentWindow.location.replace(`/reviews/${found.review}#step=${openAt()}`);
    return found;
  }

  const first = await show(true, "Reviewing the game", () => history.state?.step ?? decisions[0]?.step ?? 0);
  frame.focus();
  if (!first.quick) return;
  try {
    await show(false, "These figures are rough. Solving the plays", step);
  } catch (error) {
    const rough = html("p", "soft", "These figures are rough, since the plays were not solved.");
    progress.replaceChildren(error instanceof Cancelled ? "" : problem(error), rough);
  }
}

export async function showReview(screen, { game, number }, left) {
  if (!game && !number) return showForm(screen);
  try {
    await showReplay(screen, game ? { game } : { text: sessionStorage.getItem(DRAFT) ?? "", number }, left);
  } catch (error) {
    if (left.aborted) return;
    if (game && !(error instanceof Cancelled)) throw error;
    lastError = error instanceof Cancelled ? null : error;
    goInstead(game ? "play" : "review");
  }
}

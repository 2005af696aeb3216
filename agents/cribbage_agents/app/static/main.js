// Shows the screen that the address names, as in #play?game=NAME.
import { showAnalyse } from "./analyse/analyse.js";
import { Cancelled, watchCompiling } from "./api.js";
import { problem } from "./elements.js";
import { showGame } from "./play/game.js";
import { showLobby } from "./play/lobby.js";
import { showPractise } from "./practise.js";
import { showReview } from "./review.js";
import { $ } from "./shared.js";

const SCREENS = {
  play: (screen, fields, left) => (fields.game ? showGame : showLobby)(screen, fields, left),
  analyse: showAnalyse,
  review: showReview,
  practise: showPractise,
};
let leaving = new AbortController();

function markInMenu(part) {
  for (const link of document.querySelectorAll("header nav a")) {
    const isCurrent = link.hash === `#${part}`;
    link.setAttribute("aria-current", isCurrent ? "page" : "false");
    if (isCurrent) document.title = `${link.textContent} · Cribbage`;
  }
}

/** A screen is given a signal that it has been left, on which its work and its listeners stop. */
async function route() {
  leaving.abort();
  leaving = new AbortController();
  const left = leaving.signal;
  const [name, query] = location.hash.slice(1).split("?");
  const part = Object.hasOwn(SCREENS, name) ? name : "play";
  const screen = $("screen");
  if (screen.dataset.part !== part) screen.replaceChildren();
  screen.dataset.part = part;
  markInMenu(part);
  try {
    await SCREENS[part](screen, Object.fromEntries(new URLSearchParams(query)), left);
  } catch (error) {
    if (!left.aborted && !(error instanceof Cancelled)) screen.replaceChildren(problem(error));
  }
}

if (location.search) {
  location.replace(`/${location.hash}`); // The token is now in a cookie.
} else {
  addEventListener("hashchange", route);
  watchCompiling();
  route();
}

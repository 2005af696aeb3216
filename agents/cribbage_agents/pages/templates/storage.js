// A game is { format, names, history }. Each position in the history is { lanes, pegs }, with a
// [front, back] for all four lanes, shown or not. The last one is on the board.
const FORMAT = 1;
const MAX_HISTORY = 1000;
// Some browsers give all local files one storage, so boards that were made differently keep apart.
const KEY = `cribbage-rl board ${JSON.stringify([data.target, data.lanes, ...data.names])}`;

const opening = (lanes) => ({ lanes, pegs: data.names.map(() => [0, SPARE]) });
const newGame = () => ({ format: FORMAT, names: [...data.names], history: [opening(data.lanes)] });

function warn(message) {
  $("warning").textContent = message;
  $("warning").hidden = false;
}

function isSound(game) {
  const oneEach = (list, isRight) => Array.isArray(list) && list.length === data.names.length && list.every(isRight);
  const arePegs = (pegs) => Array.isArray(pegs) && pegs.length === 2 && pegs.every(Number.isInteger)
    && SPARE <= pegs[1] && pegs[1] < pegs[0] && pegs[0] <= data.target;
  const isPosition = (position) => Number.isInteger(position?.lanes) && position.lanes in data.layouts
    && oneEach(position.pegs, arePegs);
  return game?.format === FORMAT && oneEach(game.names, (name) => typeof name === "string")
    && Array.isArray(game.history) && game.history.length > 0 && game.history.every(isPosition);
}

function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}

/**
 * A local file that touches localStorage before Chromium's main process has taken note of the page
 * gets an empty storage that saves nothing, and no error. An answer from that process, here about
 * locks, shows that it has. A refusal does as well, and a page over plain HTTP has no locks.
 */
async function waitForStorage() {
  await navigator.locks?.query().catch(() => {});
}

function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    warn("This browser is not saving the scores, so a reload will lose them.");
    return null;
  }
}

function load() {
  const text = withStorage((storage) => storage.getItem(KEY));
  if (text === null) return newGame();
  const game = parsed(text);
  if (isSound(game)) return game;
  warn("The saved scores could not be read, so this is a new game.");
  // A later version may have written them.
  withStorage((storage) => storage.setItem(`${KEY} unread`, text));
  return newGame();
}

function save(game) {
  game.history = game.history.slice(-MAX_HISTORY);
  withStorage((storage) => {
    storage.setItem(KEY, JSON.stringify(game));
    $("warning").hidden = true;
  });
}

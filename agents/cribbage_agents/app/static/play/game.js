// One game: asking for the person's moves, and showing what the server says came of them.
import { address, go } from "../address.js";
import { Cancelled, get, post } from "../api.js";
import { ask, freeze, listenForKeys } from "../choosing.js";
import { button, link, panel, problem, withCards } from "../elements.js";
import { html } from "../shared.js";
import { Table, itemList } from "../table.js";
import { SHOWN, analyseLink, moveList, orderNote } from "../verdict.js";
import { waitFor } from "../waiting.js";
import { Story } from "./story.js";
import { caption, tell } from "./telling.js";
import { isTutorOn, stopAtMistake, tutorSwitch } from "./tutor.js";

const OUT_OF_DATE = 409;

class GameScreen {
  constructor(screen, whole, left) {
    this.name = whole.game;
    this.path = `/api/games/${encodeURIComponent(whole.game)}`;
    this.left = left;
    this.hintWanted = new AbortController();
    this.table = new Table(whole);
    this.story = new Story(this.table, (at) => this.attempt(() => this.analyse(at)));
    this.advice = html("div", "advice");
    const heading = html("div", "row spread", html("span", "soft clip", whole.rules), tutorSwitch("Tutor"));
    const side = html("aside", "", this.advice, html("section", "panel box story", heading, this.story.list));
    screen.replaceChildren(html("div", "at-table", this.table.element, side));
    scrollTo(0, 0);
    listenForKeys(this.table, left);
  }

  /** Show a game afresh, as after a reload or a move that was taken back. */
  async open(whole) {
    if (this.left.aborted) return;
    this.story.restart(whole.story);
    this.table.say(...caption(whole.story.at(-1)));
    this.state = whole;
    this.table.draw(whole.table);
    const awaitsABot = !whole.choice && !whole.result && !whole.fault;
    if (awaitsABot) await this.send("advance");
    else this.settle();
  }

  /** Any error is shown beside the table, and the game goes on from where the server has it. */
  async attempt(work) {
    try {
      await work();
    } catch (error) {
      if (this.left.aborted || error instanceof Cancelled) return;
      this.showAdvice(problem(error));
      if (error.status === OUT_OF_DATE) await this.attempt(async () => this.open(await get(this.path)));
      else this.settle();
    }
  }

  showAdvice(element) {
    this.advice.replaceChildren(element);
    this.advice.scrollIntoView({ block: "nearest" });
  }

  clearAdvice() {
    this.hintWanted.abort();
    this.advice.replaceChildren();
    this.table.element.scrollIntoView({ block: "nearest" });
  }

  async send(action, form = {}) {
    const state = await post(`${this.path}/${action}`, { at: this.state.at, ...form });
    await tell(state.news, this.table, this.story, this.left);
    this.state = state;
    this.settle();
  }

  /** Show the table as it stands, and what the person can do now. */
  settle() {
    if (this.left.aborted) return;
    const { table, choice, fault, result, can_undo } = this.state;
    this.table.draw(table, choice ? 0 : null);
    if (result) return this.showResult();
    const undo = button("Undo", () => this.attempt(() => this.undo()));
    undo.disabled = !can_undo;
    if (choice) {
      const hint = button("Hint", () => this.attempt(() => this.hint()));
      return ask(this.table, this.state, (move) => this.attempt(() => this.move(move)), [hint, undo]);
    }
    if (fault) this.table.hand.replaceChildren(problem({ message: fault }));
    this.table.offer(button("Ask the bot again", () => this.attempt(() => this.send("advance")), "primary"), undo);
  }

  showResult() {
    this.table.say();
    this.table.hand.replaceChildren(html("h2", "result", this.state.result));
    this.table.offer(
      link("Review the game", address("review", { game: this.name }), "button primary"),
      link("Download", `${this.path}/record`, "button"),
      link("New game", address("play"), "button"));
  }

  /** Cancelling the tutor's look lets the move through. */
  async passesTheTutor(move) {
    const { choice, at } = this.state;
    if (!isTutorOn() || choice.phase === "claim" || choice.is_forced) return true;
    const waiting = { place: this.advice, label: "The tutor is looking", left: this.left, canHurry: true };
    try {
      const verdict = await waitFor(`${this.path}/tutor`, { at, move }, waiting);
      return !verdict.mistake || (await stopAtMistake(verdict, this.advice));
    } catch (error) {
      if (error instanceof Cancelled && !this.left.aborted) return true;
      throw error;
    }
  }

  async move(move) {
    freeze(this.table);
    this.clearAdvice();
    if (await this.passesTheTutor(move)) await this.send("move", { move });
    else this.settle();
  }

  async undo() {
    freeze(this.table);
    this.clearAdvice();
    await this.open(await post(`${this.path}/undo`, { at: this.state.at }));
  }

  async hint() {
    if (this.isHinting) return;
    this.isHinting = true;
    this.hintWanted = new AbortController();
    const left = AbortSignal.any([this.left, this.hintWanted.signal]);
    const waiting = { place: this.advice, label: "Working out a hint", left, canHurry: true };
    const hint = await waitFor(`${this.path}/hint`, { at: this.state.at }, waiting)
      .finally(() => (this.isHinting = false));
    if (!hint.moves) return this.showAdvice(panel(`Hint: claim ${hint.total}`, itemList(hint.items)));
    for (const card of hint.moves[0].cards) {
      this.table.hand.querySelector(`[data-card="${card}"]`)?.classList.add("hinted");
    }
    const moves = hint.moves.slice(0, SHOWN);
    this.showAdvice(panel("Hint", withCards(hint.why[0]), moveList(moves), orderNote(moves), analyseLink(hint.link)));
  }

  async analyse(at) {
    go("analyse", await post(`${this.path}/link`, { at }));
  }
}

export async function showGame(screen, { game }, left) {
  const whole = await get(`/api/games/${encodeURIComponent(game)}`);
  if (left.aborted) return;
  const shown = new GameScreen(screen, whole, left);
  await shown.attempt(() => shown.open(whole));
}

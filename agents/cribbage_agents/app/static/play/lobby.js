// Choosing a new game, or one that was saved.
import { address, go } from "../address.js";
import { get, post } from "../api.js";
import { capital, cardRow, checkbox, input, labelled, link, panel, problem, select } from "../elements.js";
import { html } from "../shared.js";
import { tutorSwitch } from "./tutor.js";

const SEATS = {
  2: ["Opponent"],
  3: ["On your left", "On your right"],
  4: ["On your left", "Your partner", "On your right"],
};
const PLAYERS = [[2, "Two"], [3, "Three"], [4, "Four, in pairs"]];

function newGameForm(options) {
  const players = select(PLAYERS);
  const presets = Object.entries(options.presets);
  const preset = select(presets.map(([name, { target }]) => [name, `${capital(name)}, ${target}`]));
  const [mugginsLabel, muggins] = checkbox("Muggins: count your own hands", false);
  const houseRules = input({ placeholder: "target=91", spellcheck: false });
  const seed = input({ type: "number", min: 0, placeholder: "random" });
  const seats = html("div", "fields");
  const start = html("div", "fields");
  const trouble = html("div", "");
  let bots, scores, dealer;

  function drawSeats() {
    const usual = options.bots.indexOf(options.presets[preset.value].usual_bot);
    const first = options.are_usual_bots ? usual : 0;
    bots = SEATS[players.value].map(() => select([...options.bots.entries()], first));
    seats.replaceChildren(...SEATS[players.value].map((label, at) => labelled(label, bots[at])));
  }

  function drawStart() {
    const sides = options.sides[players.value];
    const whose = sides === 2 ? ["Your score", "Their score"] : ["Your score", "Left's score", "Right's score"];
    scores = whose.map(() => input({ type: "number", min: 0, value: 0, required: true }));
    dealer = select([["", "Cut for it"], ...["You", ...SEATS[players.value]].entries()]);
    start.replaceChildren(...whose.map((label, at) => labelled(label, scores[at])), labelled("First dealer", dealer));
  }

  async function deal(event) {
    event.preventDefault();
    submit.disabled = true;
    try {
      const { game } = await post("/api/games", {
        players: players.value,
        preset: preset.value,
        rules: `muggins=${muggins.checked} ${houseRules.value}`,
        bots: bots.map((bot) => bot.value),
        scores: scores.map((score) => score.valueAsNumber),
        dealer: dealer.value || null,
        seed: seed.value || null,
      });
      go("play", { game });
    } catch (error) {
      trouble.replaceChildren(problem(error));
      submit.disabled = false;
    }
  }

  players.onchange = () => {
    drawSeats();
    drawStart();
  };
  preset.onchange = drawSeats;
  players.onchange();
  const submit = html("button", "primary large", "Deal");
  const more = html("details", "", html("summary", "", "Start from a score, and more"),
    start, html("div", "fields", labelled("House rules", houseRules), labelled("Seed for the cards", seed)));
  const form = html("form", "stack",
    seats, html("div", "fields", labelled("Players", players), labelled("Rules", preset)),
    html("div", "", tutorSwitch("Tutor: stop me at a mistake"), mugginsLabel), more, trouble, submit);
  form.onsubmit = deal;
  return form;
}

function savedGame({ game, error, bots, rules, scores, is_over, is_won, saved }) {
  if (error) return html("li", "", problem({ message: error }));
  const when = new Date(1000 * saved).toLocaleString([], { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });
  const outcome = is_over ? (is_won ? "Won" : "Lost") : "Unfinished";
  const about = html("span", "about",
    html("strong", "clip", [...new Set(bots)].join(", ")),
    html("span", "soft", `${bots.length + 1} players · ${rules}`),
    html("span", "soft", `${outcome}, ${scores.join("–")} · ${when}`));
  const action = html("span", "action", is_over ? "Review" : "Carry on");
  return html("li", "", link([about, action], address(is_over ? "review" : "play", { game })));
}

export async function showLobby(screen, _, left) {
  const options = await get("/api/options");
  if (left.aborted) return;
  const fan = html("div", "fan", cardRow(["5C", "5H", "5S", "JD", "5D"]));
  fan.ariaHidden = "true";
  const saved = html("ul", "saved");
  screen.replaceChildren(html("div", "lobby",
    html("section", "panel box", fan, html("h2", "", "A new game"), newGameForm(options)),
    panel("Your games", saved)));
  const games = await get("/api/games");
  const none = html("li", "soft", "Each game is saved here as you play, to carry on or to review.");
  saved.replaceChildren(...(games.length ? games.map(savedGame) : [none]));
}

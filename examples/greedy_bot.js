// `greedy` as an outside program: python evaluate.py "cmd:node examples/greedy_bot.js" expert
"use strict";

const RANKS = "A23456789TJQK";
const DECK = [...RANKS].flatMap((r) => [..."CDHS"].map((s) => r + s));
const rank = (card) => RANKS.indexOf(card[0]);
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const count = (cards) => sum(cards.map((card) => Math.min(rank(card) + 1, 10)));
const climbs = (ranks, step) => ranks.every((r, i) => r === ranks[0] + step * i);
const isRun = (cards) => climbs(cards.map(rank).sort((a, b) => a - b), 1);

const byRanks = new Map();

function fifteensPairsAndRuns(cards) {
  const key = cards.map((card) => card[0]).join("");
  if (!byRanks.has(key)) {
    const subsets = cards.reduce((found, card) => [...found, ...found.map((s) => [...s, card])], [[]]);
    const runs = subsets.filter((s) => s.length >= 3 && isRun(s)).map((s) => s.length);
    byRanks.set(key,
      2 * subsets.filter((s) => count(s) === 15).length +
      2 * subsets.filter((s) => s.length === 2 && rank(s[0]) === rank(s[1])).length +
      sum(runs.filter((length) => length === Math.max(...runs))));
  }
  return byRanks.get(key);
}

function show(kept, starter, rules, crib = false) {
  const flush = rules.flushes && kept.every((card) => card[1] === (crib ? starter : kept[0])[1]);
  return fifteensPairsAndRuns([...kept, starter]) +
    (flush ? 4 + (starter[1] === kept[0][1]) : 0) +
    kept.includes("J" + starter[1]);
}

function peg(pile, rules) {
  let pairs = 0;
  let run = 0;
  for (let n = 2; n <= pile.length; n++) {
    const top = pile.slice(-n);
    const ranks = top.map(rank);
    if (climbs(ranks, 0)) pairs = n * (n - 1);
    if (n >= 3 && (rules.ordered_runs ? climbs(ranks, 1) || climbs(ranks, -1) : isRun(top))) run = n;
  }
  return pairs + run + ([15, 31].includes(count(pile)) ? 2 : 0);
}

function worth({ type, hand, pile, rules }, move) {
  if (type === "play") return 100 * peg([...pile, ...move], rules) + rank(move[0]);
  const kept = hand.filter((card) => !move.includes(card));
  return sum(DECK.filter((card) => !hand.includes(card)).map((card) => show(kept, card, rules)));
}

function answer(request) {
  const { type, legal, showing, showing_crib, starter, rules } = request;
  if (type === "claim") return { points: show(showing, starter, rules, showing_crib) };
  const values = legal.map((move) => worth(request, move));
  return { cards: legal[values.indexOf(Math.max(...values))] };
}

require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  console.log(JSON.stringify(answer(JSON.parse(line))));
});

// The tutor: its switch, and the question that it asks at a mistake.
import { button, checkbox, tags } from "../elements.js";
import { html } from "../shared.js";
import { costSentence, moveList, verdictHeading } from "../verdict.js";

const SETTING = "cribbage-rl-tutor";

export const isTutorOn = () => localStorage.getItem(SETTING) === "on";

export function tutorSwitch(label) {
  const [element, box] = checkbox(label, isTutorOn());
  box.onchange = () => localStorage.setItem(SETTING, box.checked ? "on" : "off");
  return element;
}

/** Resolves to whether the move is to be made after all. */
export function stopAtMistake(verdict, place) {
  const heading = verdictHeading(verdict);
  heading.append(" ", tags(verdict.moves.find((move) => move.made).cards));
  const takeBack = button("Take it back", () => dialog.close(), "primary");
  const dialog = html("dialog", "",
    html("div", "stack", heading, costSentence(verdict),
      html("details", "", html("summary", "", "Show the best moves"), moveList(verdict.moves)),
      html("div", "row", takeBack, button("Play it anyway", () => dialog.close("anyway")))));
  place.replaceChildren(dialog);
  dialog.showModal();
  takeBack.focus();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "anyway");
    };
  });
}

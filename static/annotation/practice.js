// The verdict on a practice answer. It stays, with its question, until the annotator moves on.

import { DEAF_MS } from "./asking.js";
import { $, element, say } from "./dom.js";
import { TASKS } from "./tasks/index.js";

export class Feedback {
  showing = false;

  constructor(settings, onContinue) {
    Object.assign(this, { settings, onContinue });
    $("next").onclick = () => this.dismiss();
  }

  show({ task, criteria, practice: { expected, feedback } }, values) {
    const options = TASKS[task].options(this.settings);
    const label = (value) => options.find((each) => each.value === value)?.label ?? value;
    const missed = criteria.filter((name) => Object.hasOwn(expected, name) && !expected[name].includes(values[name]));
    const lines = missed.map((name) => {
      const answers = say("expected", { answers: expected[name].map(label).join(" / ") });
      return element("p", {}, criteria.length > 1 && element("bdi", {}, name), criteria.length > 1 && " – ", answers);
    });
    $("feedback").classList.toggle("missed", missed.length > 0);
    $("verdict").replaceChildren(element("strong", {}, say(missed.length ? "incorrect" : "correct")), ...lines, element("p", { dir: "auto" }, feedback));
    this.#toggle(true);
    $("next").focus();
    // The second half of a double press must not sweep the feedback away.
    $("next").ariaDisabled = true;
    setTimeout(() => ($("next").ariaDisabled = false), DEAF_MS);
  }

  dismiss() {
    if ($("next").ariaDisabled === "true") return;
    this.#toggle(false);
    this.onContinue();
  }

  #toggle(showing) {
    this.showing = $("choices").hidden = showing;
    $("feedback").hidden = !showing;
  }
}

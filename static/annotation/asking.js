// One question on screen: shows it, times it, and collects a value for each criterion.

import { keyOf, say } from "./dom.js";
import { picturesOf } from "./pictures.js";
import { Stopwatch } from "./stopwatch.js";
import { TASKS } from "./tasks/index.js";
import { drawChoices, drawInterlude, drawQuestion } from "./view.js";

// The next question appears at once, so the second half of a double click would land on it.
export const DEAF_MS = 300;
const SLOW_MS = 150;

export class Asking {
  question = null;
  stopwatch = new Stopwatch();
  failed = false;
  #timed = false;
  #ready = false;
  #values = {};
  #earlier = {};
  #typed = "";
  #turn = 0;

  constructor(settings, onAnswer) {
    Object.assign(this, { settings, onAnswer });
  }

  // `earlier` has the values to mark when an answer is being changed; `spent` is time to carry on from.
  async show(question, { earlier = {}, spent } = {}) {
    const turn = this.clear();
    const current = () => turn === this.#turn;
    this.question = question;
    this.#earlier = earlier;
    const slow = setTimeout(() => current() && drawInterlude(say("loading"), ""), SLOW_MS);
    const pictures = await picturesOf(question).catch(() => null);
    clearTimeout(slow);
    if (!current()) return;
    if (!pictures) {
      this.failed = true;
      drawInterlude(say("image_failed"), say("check_connection"), ["retry", "skip"]);
      return;
    }
    drawQuestion(question, pictures, this.settings, (...choice) => this.#choose(...choice));
    this.#draw();
    // This runs in the frame that paints the question, and not at all while the tab is hidden.
    await new Promise(requestAnimationFrame);
    if (!current()) return;
    this.stopwatch.start(spent);
    this.#timed = true;
    await new Promise((resolve) => setTimeout(resolve, DEAF_MS));
    if (!current()) return;
    this.#ready = true;
    this.#draw();
  }

  clear() {
    this.question = null;
    this.failed = this.#ready = this.#timed = false;
    this.#values = {};
    this.#typed = "";
    if (this.#turn) drawChoices({}, null, false);
    return ++this.#turn;
  }

  get spent() {
    return this.#timed ? { ticket: this.question.ticket, ...this.stopwatch.read() } : null;
  }

  // Takes back the criteria chosen so far, and says whether there were any.
  takeBack() {
    const any = Object.keys(this.#values).length > 0 || this.#typed !== "";
    this.#values = {};
    this.#typed = "";
    if (any) this.#draw();
    return any;
  }

  press(event) {
    if (!this.question) return;
    const options = TASKS[this.question.task].options(this.settings);
    const option = options[0].keys.length
      ? options.find(({ keys }) => keys.includes(keyOf(event)))
      : this.#type(keyOf(event), options);
    if (!option) return;
    event.preventDefault();
    this.#choose(this.#open, option.value, event);
  }

  // Where a point may take two keys (10, -2), the number is typed and Enter gives it.
  #type(key, options) {
    if (!this.#ready) return null;
    const typed = this.#typed;
    this.#typed = "";
    if (key === "enter") return options.find(({ label }) => label === typed);
    this.#typed = [typed + key, key].find((start) => options.some(({ label }) => label.startsWith(start))) ?? "";
    this.#draw();
    return null;
  }

  get #open() {
    return this.question.criteria.find((criterion) => !Object.hasOwn(this.#values, criterion));
  }

  #choose(criterion, value, event) {
    if (!this.#ready || (event.detail === 2 && event.pointerType !== "touch")) return;
    this.#values[criterion] = value;
    if (this.#open) this.#draw();
    else this.onAnswer(this.question, { values: this.#values, ...this.stopwatch.read() });
  }

  #draw() {
    const typed = this.#typed ? { [this.#open]: this.#typed } : {};
    drawChoices({ ...this.#earlier, ...this.#values, ...typed }, this.#open, this.#ready);
  }
}

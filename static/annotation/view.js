// Draws the question page. Captions and labels only ever enter it as text.

import { $, element, say } from "./dom.js";
import { TASKS } from "./tasks/index.js";

const MOST_BUTTONS = 11;
const MOST_ROOMY_CRITERIA = 2;
// Beyond this many characters, captions take some of the images' room.
const LONG_TEXT = 280;

export function drawQuestion(question, pictures, settings, choose) {
  const task = TASKS[question.task];
  const long = question.sides.some(({ caption, context = "" }) => caption.length + context.length > LONG_TEXT);
  $("stage").className = `stage ${question.task}${long ? " long" : ""}`;
  $("stage").replaceChildren(
    ...pictures.map((image, at) => pictureBox(image, pictures.length > 1 ? "AB"[at] : "")),
    ...question.sides.map((side, at) => captionBox(side, task.lettered ? "AB"[at] : "")),
  );
  $("practice").hidden = !question.practice;

  const options = task.options(settings);
  const hadFocus = $("choices").contains(document.activeElement);
  const rows = question.criteria.map((criterion) => {
    const prompt = settings.prompts[criterion][task.prompt];
    const pick = (value, event) => choose(criterion, value, event);
    const controls = options.length > MOST_BUTTONS ? slider(options, prompt, pick) : options.map((each) => button(each, pick));
    const row = element("div", { role: "group", ariaLabel: prompt, tabIndex: -1 }, element("p", { dir: "auto" }, prompt));
    // "Left" is the left of the screen in every language, as the arrow keys and the stored sides have it.
    row.append(element("div", { className: "options", dir: "ltr" }, ...controls));
    row.dataset.criterion = criterion;
    return row;
  });
  $("choices").classList.toggle("many", rows.length > MOST_ROOMY_CRITERIA);
  $("choices").replaceChildren(...rows);
  if (hadFocus) rows[0].focus({ preventScroll: true });
  $("interlude").hidden = true;
  $("stage").inert = $("choices").inert = false;
}

function pictureBox(image, letter) {
  const name = `${say("zoom")} ${letter}`.trim();
  return element("button", { className: "picture", ariaLabel: name, title: `${name} (Z)` }, image);
}

function captionBox({ caption, context }, letter) {
  const setting = context && element("p", { className: "context quiet", dir: document.dir }, `${say("context")} `, element("bdi", {}, context));
  return element(
    "div",
    // It takes focus so that it can be scrolled by keyboard.
    { className: "caption", role: "group", ariaLabel: `${say("caption")} ${letter}`.trim(), tabIndex: 0 },
    letter && element("b", {}, letter),
    element("div", {}, setting, element("p", { dir: "auto" }, caption)),
  );
}

function button({ value, label, hint, note }, pick) {
  const small = element("small", { className: hint ? "key" : "", ariaHidden: Boolean(hint), dir: "auto" }, hint ?? note);
  return element("button", { value, dir: hint ? document.dir : "ltr", onclick: (event) => pick(value, event) }, label, small);
}

function slider(options, prompt, pick) {
  const range = element("input", { type: "range", min: options[0].value, max: options.at(-1).value, ariaLabel: prompt });
  const confirm = element("button", { onclick: (event) => pick(range.valueAsNumber, event) });
  (range.oninput = () => (confirm.textContent = say("give", { value: range.value })))();
  const ends = [options[0], options.at(-1)].map(({ note }) => element("small", { dir: "auto" }, note));
  return [element("div", { className: "slider" }, range, ...ends), confirm];
}

export function drawChoices(values, current, ready) {
  for (const row of $("choices").children) {
    row.classList.toggle("current", row.dataset.criterion === current);
    if (row.dataset.criterion === current && $("choices").classList.contains("many")) row.scrollIntoView({ block: "nearest" });
    const range = row.querySelector("input");
    if (range && Number.isFinite(Number(values[row.dataset.criterion]))) {
      range.value = values[row.dataset.criterion];
      range.oninput();
    }
    for (const each of row.querySelectorAll("button")) {
      each.ariaPressed = String(values[row.dataset.criterion]) === each.value;
      each.ariaDisabled = !ready;
    }
  }
}

export function drawInterlude(title, text, buttons = []) {
  $("interlude-title").textContent = title;
  $("interlude-text").textContent = text;
  for (const id of ["retry", "skip", "restart", "rejoin"]) $(id).hidden = !buttons.includes(id);
  $("practice").hidden = true;
  $("interlude").hidden = false;
  $("stage").inert = $("choices").inert = true;
}

export function drawProgress(answered, of) {
  $("bar").value = of ? answered / of : 0;
  $("count").textContent = say("count", { answered, total: of });
}

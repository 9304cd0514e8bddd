// Draws the question page. Captions and labels only ever enter it as text.

export const $ = (id) => document.getElementById(id);

const MOST_BUTTONS = 11;

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

// What can be answered, each with its keys.
export function optionsFor(task, { points, ties }) {
  if (task !== "rating") {
    return [
      { value: "left", label: "A is better", hint: "←", keys: ["arrowleft", "a", "1"] },
      ties && { value: "tie", label: "Equal", hint: "↓", keys: ["arrowdown", "t", "="] },
      { value: "right", label: "B is better", hint: "→", keys: ["arrowright", "b", "2"] },
    ].filter(Boolean);
  }
  const oneKey = points.every(([value]) => String(value).length === 1);
  return points.map(([value, note]) => ({ value, label: String(value), note, keys: oneKey ? [String(value)] : [] }));
}

export function drawQuestion(question, pictures, settings, choose) {
  const compared = question.task !== "rating";
  const captions = question.sides.map(({ caption, context }, at) =>
    element(
      "div",
      { className: "caption" },
      compared && element("b", {}, "AB"[at]),
      element("div", {}, context && element("p", { className: "quiet", dir: "auto" }, context), element("p", { dir: "auto" }, caption)),
    ),
  );
  $("stage").className = `stage ${question.task}`;
  $("stage").replaceChildren(...pictures.map((image) => element("div", { className: "picture" }, image)), ...captions);

  const options = optionsFor(question.task, settings);
  const hadFocus = $("choices").contains(document.activeElement);
  const rows = question.criteria.map((criterion) => {
    const prompt = settings.prompts[criterion][compared ? "comparison" : "rating"];
    const pick = (value, event) => choose(criterion, value, event);
    const controls = options.length > MOST_BUTTONS ? slider(options, prompt, pick) : options.map((each) => button(each, pick));
    const row = element("div", { role: "group", ariaLabel: prompt, tabIndex: -1 }, element("p", { dir: "auto" }, prompt));
    row.append(element("div", { className: "options" }, ...controls));
    row.dataset.criterion = criterion;
    return row;
  });
  $("choices").replaceChildren(...rows);
  if (hadFocus) rows[0].focus({ preventScroll: true });
  $("interlude").hidden = true;
  $("stage").inert = $("choices").inert = false;
}

function button({ value, label, hint, note }, pick) {
  const small = element("small", { className: hint ? "key" : "", ariaHidden: Boolean(hint) }, hint ?? note);
  return element("button", { value, onclick: (event) => pick(value, event) }, label, small);
}

function slider(options, prompt, pick) {
  const range = element("input", { type: "range", min: options[0].value, max: options.at(-1).value, ariaLabel: prompt });
  const confirm = element("button", { onclick: (event) => pick(range.valueAsNumber, event) });
  (range.oninput = () => (confirm.textContent = `Give ${range.value}`))();
  return [range, confirm];
}

export function drawChoices(values, current, ready) {
  for (const row of $("choices").children) {
    row.classList.toggle("current", row.dataset.criterion === current);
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
  for (const id of ["retry", "skip", "restart"]) $(id).hidden = !buttons.includes(id);
  $("interlude").hidden = false;
  $("stage").inert = $("choices").inert = true;
}

export function drawProgress(answered, of) {
  $("bar").value = of ? answered / of : 0;
  $("count").textContent = `${answered} of ${of}`;
}

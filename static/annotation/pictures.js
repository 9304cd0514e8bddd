// Loads and decodes questions' images ahead of time.

import { say } from "./dom.js";
import { TASKS } from "./tasks/index.js";

const loading = new Map();

// Resolves to the question's decoded images, one for each that it shows.
export function picturesOf(question) {
  if (!loading.has(question.ticket)) {
    const sides = TASKS[question.task].pictured(question.sides);
    const all = Promise.all(sides.map(({ image }) => decoded(image)));
    all.catch(() => loading.delete(question.ticket));
    loading.set(question.ticket, all);
  }
  return loading.get(question.ticket);
}

export function keepLoaded(questions) {
  const wanted = new Set(questions.map(({ ticket }) => ticket));
  for (const ticket of loading.keys()) if (!wanted.has(ticket)) loading.delete(ticket);
  questions.forEach(picturesOf);
}

async function decoded(url) {
  const image = Object.assign(new Image(), { alt: say("image"), referrerPolicy: "no-referrer", src: url });
  await image.decode();
  return image;
}

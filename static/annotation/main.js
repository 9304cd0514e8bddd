// The annotator's run: join, then decide after every event what belongs on screen.

import { Asking } from "./asking.js";
import { keepLoaded } from "./pictures.js";
import { Refusal, liveServer, previewServer } from "./server.js";
import { Store } from "./store.js";
import { Sync } from "./sync.js";
import { $, drawInterlude, drawProgress } from "./view.js";

const settings = JSON.parse($("settings").textContent);
const server = settings.preview ? previewServer(settings.preview) : liveServer(settings);
const store = new Store(settings.invite && settings.invite + (settings.simulated ? ":simulated" : ""));
const sync = new Sync(server, store, update);
const asking = new Asking(settings, answer);
// While an earlier answer is being changed, its entry in the history.
let revising = null;

function answer(question, given) {
  const last = store.history.find((each) => each.question.ticket === question.ticket);
  store.add(question, { ticket: question.ticket, revision: revising && last ? last.revision + 1 : 0, ...given });
  revising = null;
  asking.clear();
  update();
  sync.run();
}

function undoTarget() {
  const answered = store.history.filter(({ values }) => values);
  const at = revising ? answered.findIndex(({ question }) => question.ticket === revising.question.ticket) : answered.length;
  return answered[at - 1];
}

function undo() {
  const target = undoTarget();
  if (asking.takeBack() || !target) return;
  if (!revising) rememberTime();
  revising = target;
  asking.show(target.question, { earlier: target.values });
  update();
}

function rememberTime() {
  if (!revising && asking.spent) store.spent = asking.spent;
}

function update() {
  $("welcome").hidden = Boolean(store.token);
  $("work").hidden = !store.token;
  if (!store.token) return void asking.clear();

  const { reply, trouble, rejection } = sync;
  const history = store.history;
  const dealt = reply?.questions ?? [];
  const isDone = (question) => history.some((each) => each.question.ticket === question.ticket);
  const ahead = dealt.filter((question) => !isDone(question));
  keepLoaded([...history.slice(-1).map(({ question }) => question), ...ahead]);
  if (reply) {
    const uncounted = history.filter(({ question, values }) => values && dealt.some(({ ticket }) => ticket === question.ticket));
    drawProgress(reply.progress.answered + uncounted.length, reply.progress.of);
  }
  $("undo").disabled = !undoTarget();
  $("connection").textContent =
    (trouble === "offline" && "No connection. Your answers are kept and will be sent.") ||
    (rejection && `An answer was refused. ${rejection}`) ||
    (revising ? "Changing an earlier answer. Choose again." : "");

  if (trouble !== "unknown") {
    // The question on screen stays even if its lease has run out, since its answer is stored all the same.
    if (revising || (asking.question && !isDone(asking.question))) return;
    if (ahead.length) {
      const spent = store.spent?.ticket === ahead[0].ticket ? store.spent : undefined;
      return void asking.show(ahead[0], { spent });
    }
  }
  asking.clear();
  drawInterlude(...interlude());
}

function interlude() {
  const { reply, trouble } = sync;
  if (trouble === "unknown") {
    const buttons = store.outbox.length ? [] : ["restart"];
    return ["The study does not recognise this browser", "Please tell the person who invited you.", buttons];
  }
  if (trouble) return ["Waiting for a connection", "Nothing is lost. Keep this page open, and it will carry on by itself."];
  if (!reply || reply.state === "open" || store.outbox.length) return ["Loading…", ""];
  if (reply.state === "paused") return ["The study is paused", "Your answers are saved. This page will carry on when the study does."];
  if (reply.state === "waiting") {
    const saved = reply.progress.answered ? "Your answers are saved, and you may stop here. " : "";
    return ["No questions just now", `${saved}If more come free, this page will carry on by itself.`];
  }
  if (settings.preview) return ["End of the preview", "Annotators are thanked here. Nothing was stored."];
  const count = reply.progress.answered;
  const saved = count === 1 ? "Your answer is saved." : `All ${count} of your answers are saved.`;
  return ["Thank you", count ? `${saved} You can close this page.` : "This study needs no more answers.", ["restart"]];
}

$("join").onsubmit = async (event) => {
  event.preventDefault();
  const button = event.target.querySelector("button");
  if (button.disabled) return;
  button.disabled = true;
  try {
    const token = await server.join($("name").value);
    // Another tab may have joined meanwhile, and may already have answers under its token.
    store.token ??= token;
    update();
    sync.run();
  } catch (error) {
    $("join-error").textContent = error instanceof Refusal ? error.message : "The study cannot be reached. Try again.";
    $("join-error").hidden = false;
  }
  button.disabled = false;
};

function retry() {
  if (asking.failed) asking.show(asking.question, { earlier: revising?.values });
}

$("undo").onclick = (event) => event.detail === 2 || undo();
$("retry").onclick = retry;
$("skip").onclick = () => {
  if (!revising) return answer(asking.question, { problem: "An image did not load." });
  revising = null;
  asking.clear();
  update();
};
$("restart").onclick = () => {
  if (store.outbox.length || !confirm("Start again as a different annotator? Your saved answers stay in the study.")) return;
  store.clear();
  location.reload();
};
$("help").onclick = () => {
  asking.stopwatch.cover(true);
  $("instructions").showModal();
};
$("instructions").onclose = () => asking.stopwatch.cover(false);

addEventListener("keydown", (event) => {
  if (!store.token || $("instructions").open || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.type === "range") return;
  if (event.repeat) return void (event.key === "Enter" && event.preventDefault());
  if (event.key.toLowerCase() === "u" || event.key === "Backspace") undo();
  else asking.press(event);
});
addEventListener("online", retry);
addEventListener("pagehide", rememberTime);
addEventListener("beforeunload", (event) => sync.trouble && store.outbox.length && event.preventDefault());
store.onChangeElsewhere(() => {
  update();
  if (!asking.question) sync.run();
});

update();
sync.run();

// Sends the outbox and brings the next questions. An answer leaves the outbox only when a reply names it.

import { followOtherDevices } from "./devices.js";
import { say } from "./dom.js";
import { troubleOf } from "./troubles.js";

const PER_CALL = 100;
const POLL_MS = 4000;
const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 4000;

export class Sync {
  reply = null;
  // "offline", "busy", "failing" (with this `status`), "unknown" (the server does not know our token) or null.
  trouble = null;
  status = null;
  #busy = false;
  #again = false;
  #timer = 0;
  #failures = 0;

  constructor(server, store, onChange) {
    Object.assign(this, { server, store, onChange });
    addEventListener("online", () => this.run());
    document.addEventListener("visibilitychange", () => document.hidden || this.run());
  }

  async run() {
    if (!this.store.token) return;
    if (this.#busy) {
      this.#again = true;
      return;
    }
    clearTimeout(this.#timer);
    this.#busy = true;
    this.#again = false;
    const wait = await this.#exchange();
    this.#busy = false;
    if (wait !== null || this.#again) this.#timer = setTimeout(() => this.run(), this.#again ? 0 : wait);
    this.onChange();
  }

  // Returns how long to wait before the next exchange, or null if none is due.
  async #exchange() {
    const sent = this.store.outbox.slice(0, PER_CALL);
    const { replies } = this.store;
    try {
      this.reply = await this.server.next(this.store.token, sent, replies);
    } catch (error) {
      this.trouble = troubleOf(error);
      this.status = error.status;
      // Pages that failed together must not all come back together.
      const share = 0.5 + Math.random() / 2;
      return share * Math.min(FIRST_RETRY_MS * 2 ** this.#failures++, LONGEST_RETRY_MS);
    }
    // The browser announces only its own network's return. Images that failed meanwhile must hear of the server's.
    if (this.trouble) dispatchEvent(new Event("online"));
    this.trouble = null;
    this.#failures = 0;
    if (replies) this.store.replies = null;
    followOtherDevices(this.store, this.reply);
    const { saved, rejected, superseded = [], state } = this.reply;
    const settled = new Set([...saved, ...rejected.map(({ ticket }) => ticket)]);
    sent.filter(({ ticket }) => settled.has(ticket)).forEach((answer) => this.store.acknowledge(answer));
    for (const standing of superseded) if (this.store.adopt(standing)) this.store.notice = say("done_elsewhere");
    // A refused answer must not be shown as given. If its question is still open, it is asked again.
    for (const { ticket, reason } of rejected) {
      this.store.forget(ticket);
      this.store.notice = `${say("refused")} ${reason}`;
    }
    if (this.store.outbox.length) return 0;
    return state === "waiting" || state === "paused" ? POLL_MS : null;
  }
}

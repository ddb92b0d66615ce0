/* The link to the server. Requests are repeated until they are answered, and a reload loses nothing. */
const { sleep } = synthCore;

/** Answers that trying again would not change. */
export const REFUSED = { stranger: 401, outOfTurn: 409, moved: 410, outdated: 412, tooLarge: 413, invalid: 422, superseded: 423 };
const PATIENCE_MS = { json: 15000, arrayBuffer: 120000 };

class Refusal extends Error {
  constructor(status) {
    super(`the server refused a request (${status})`);
    this.status = status;
  }
}

const STEPS = ["questionnaire", "languages", "check", "trial"];
const failing = new Set();
const randomKey = () => Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");
const never = new Promise(() => {});

export async function request(path, { method = "GET", body, token, tab, read = "json" } = {}) {
  const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}`, "X-Tab": tab ?? "" }) };
  const notify = () => (document.getElementById("notice").hidden = !failing.size);
  try {
    for (let wait = 0.25; ; wait = Math.min(2 * wait, 5)) {
      // Safari has AbortSignal.timeout only from version 16.
      const impatience = new AbortController();
      const timer = setTimeout(() => impatience.abort(), PATIENCE_MS[read]);
      try {
        const reply = await fetch(`api/${path}`, { method, headers, body: JSON.stringify(body), signal: impatience.signal });
        if (reply.ok) return await reply[read]();
        if (Object.values(REFUSED).includes(reply.status)) throw new Refusal(reply.status);
      } catch (error) {
        if (error instanceof Refusal) throw error;
      } finally {
        clearTimeout(timer);
      }
      failing.add(path);
      notify();
      // Chance keeps a crowd from coming back all at once.
      await sleep(wait * (0.5 + Math.random()));
    }
  } finally {
    failing.delete(path);
    notify();
  }
}

/** Say on the page that something is being saved, until `work` is done. */
async function whileSaving(work) {
  const line = document.getElementById("saving");
  line.hidden = false;
  try {
    return await work;
  } finally {
    line.hidden = true;
  }
}

export class Session {
  /** The server's word on what comes next, or null before consent. */
  next = null;
  /** The consent text that was agreed to, and our id for the participant, once they have come. */
  record = {};
  #sounds = new Map();
  /** The server lets one tab go on with a record: the last to claim it. */
  #tab = randomKey();
  #tabAtLoad;
  #token = null;
  #stopped = false;
  #kept = {};

  /** `onStop` is given the refusal after which this page can do no more. No request of it ends after that.
      `onRecord` is told when this page has a record. */
  constructor(study, { onStop, onRecord }) {
    this.terms = study.terms;
    this.onStop = onStop;
    this.onRecord = onRecord;
    const query = new URLSearchParams(location.search);
    const given = study.parameters.filter((name) => query.get(name));
    this.ids = Object.fromEntries(given.map((name) => [name, oneLine(query.get(name))]));
    this.preview = query.get("assignmentId") === "ASSIGNMENT_ID_NOT_AVAILABLE";
    // Two people who share a browser, each with their own link, get their own records.
    this.key = `synth:${study.id}:${study.person_ids.map((name) => this.ids[name]).find(Boolean) ?? ""}`;
    addEventListener("storage", ({ key }) => {
      if (key === this.key && this.kept.tab && this.kept.tab !== (this.#token ? this.#tab : this.#tabAtLoad)) {
        this.#stop(new Refusal(REFUSED.superseded));
      }
    });
    // Only the server knows of another browser.
    document.addEventListener("visibilitychange", () => {
      if (!document.hidden && this.next && !this.finished) this.#ask("next");
    });
    this.#tabAtLoad = this.kept.tab;
  }

  get finished() {
    return this.next !== null && !STEPS.includes(this.next.step);
  }

  /** What this browser remembers. Its tabs share it, so it is read afresh each time. */
  get kept() {
    try {
      return JSON.parse(localStorage.getItem(this.key)) ?? this.#kept;
    } catch {
      // Storage is switched off. The study still runs, but a reload loses its place.
      return this.#kept;
    }
  }

  #keep(values) {
    this.#kept = { ...this.kept, ...values };
    try {
      localStorage.setItem(this.key, JSON.stringify(this.#kept));
    } catch {
      // As above.
    }
  }

  #stop(refusal) {
    if (this.#stopped || this.finished) return;
    this.#stopped = true;
    this.onStop(refusal);
  }

  /** A request of this tab. If it is refused, the page stops. */
  async #ask(path, options = {}) {
    if (this.#stopped) return never;
    const reply = await request(path, { token: this.#token, tab: this.#tab, ...options }).catch((refusal) => {
      this.#stop(refusal);
      return never;
    });
    return this.#stopped ? never : reply;
  }

  /** Pick up where this browser left off, if it still has a record. */
  async resume() {
    if (!this.kept.token || this.preview) return;
    try {
      await this.#claim();
    } catch (error) {
      if (![REFUSED.stranger, REFUSED.moved].includes(error.status)) throw error;
      this.#keep({ token: null, request: null });
    }
  }

  /** A refusal means that the record has gone on without this answer. */
  async #sendPending({ token, tab, pending }) {
    if (pending) await request(pending[0], { method: "PUT", body: pending[1], token, tab }).catch(() => {});
  }

  /** Become the live tab, first sending any answer that the last one had no receipt for. */
  async #claim() {
    const { token } = this.kept;
    await this.#sendPending(this.kept);
    if (this.#stopped) return never;
    this.#token = token;
    this.#keep({ tab: this.#tab, pending: null });
    const next = await request("tab", { method: "PUT", body: { tab: this.#tab }, token });
    this.next = this.#stopped ? await never : next;
    this.onRecord();
    request("record", { token }).then((record) => (this.record = record), () => {});
  }

  /** The same for every try from this browser, so that the server counts them once. */
  #requestKey() {
    this.#keep({ request: this.kept.request ?? randomKey() });
    return this.kept.request;
  }

  async decline() {
    const body = { request: this.#requestKey(), ids: this.ids };
    this.next = await whileSaving(this.#ask("declines", { method: "POST", body }));
  }

  /** "stop" or "withdraw". Whatever the page was doing never ends. A refusal is thrown. */
  async leave(how) {
    this.#stopped = true;
    if (how === "stop") await this.#sendPending(this.kept);
    this.#keep({ pending: [`leave/${how}`] });
    this.next = await request(`leave/${how}`, { method: "PUT", token: this.#token });
    this.#keep({ pending: null });
  }

  /** Send the consent. The server may answer with a last page, if this person has a record elsewhere. */
  async enrol() {
    const body = { consent: true, terms: this.terms, request: this.#requestKey(), ids: this.ids };
    const { token, next } = await whileSaving(this.#ask("participants", { method: "POST", body }));
    if (!token) {
      this.next = next;
      return;
    }
    this.#keep({ token });
    await this.#claim();
  }

  /** Tell the server that a step's sound is about to play. It plays only once the server has noted that. */
  begin(path) {
    return this.#ask(`${path}/start`, { method: "PUT" });
  }

  async save(path, body) {
    if (this.#stopped) return never;
    this.#keep({ pending: [path, body] });
    this.next = await whileSaving(this.#ask(path, { method: "PUT", body }));
    this.#keep({ pending: null });
  }

  /** Start loading a sound that `sound` will be asked for. */
  prefetch(path) {
    if (!this.#sounds.has(path)) this.#sounds.set(path, this.#ask(path, { read: "arrayBuffer" }));
  }

  sound(path) {
    this.prefetch(path);
    const bytes = this.#sounds.get(path);
    this.#sounds.delete(path);
    return bytes;
  }
}

/** Text as the server accepts it. */
export const oneLine = (text) => [...text.replace(/[\x00-\x1f]/g, " ").trim()].slice(0, 200).join("");

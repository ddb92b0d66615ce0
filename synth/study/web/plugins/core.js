/* What the plugins share. Load it after jsPsych and before them. Times are in seconds. */
var synthCore = (() => {
  "use strict";
  const { ParameterType } = jsPsychModule;

  /** Time for the browser to schedule a sound's first sample. */
  const LEAD = 0.15;
  /** How far the audio clock may fall behind the wall clock before a trial counts as interrupted. */
  const STALL = 0.5;
  /** A press this soon after another may be the second half of a double tap. */
  const DOUBLE_TAP = 0.5;
  /** A shorter wait passes without a notice, which would only flash. */
  const BRIEF = 0.3;

  /** The words of the notices. Each is a parameter of every plugin. */
  const WORDS = {
    loading_label: "Loading…",
    suspended_label: "The sound is paused. Click or tap to go on.",
    failed_label: "The sound could not be loaded.",
  };
  let words = WORDS;
  /** Take the notices' words from a trial or, for sounds outside trials, from any object that has them. */
  const useWords = (given) => void (words = { ...WORDS, ...given });

  /** An element. Strings among the children become text, never markup. */
  function element(tag, properties = {}, ...children) {
    const node = Object.assign(document.createElement(tag), properties);
    node.append(...children);
    return node;
  }

  const now = () => performance.now() / 1000;
  const sleep = (seconds) => new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
  const next = (target, type) => new Promise((resolve) => target.addEventListener(type, resolve, { once: true }));
  const inputOf = (event) => (event.type === "keydown" ? "keys" : event.pointerType === "mouse" ? "mouse" : "touch");

  async function download(url) {
    const reply = await fetch(url).catch((error) => {
      if (location.protocol !== "file:") throw error;
      throw new Error(
        "a page that is opened as a file may not read sounds; run python -m http.server --bind 127.0.0.1 in its folder, and open the link that it prints",
      );
    });
    if (!reply.ok) throw new Error(`the server answered ${reply.status}`);
    return reply.arrayBuffer();
  }

  let ownContext;

  /** jsPsych's audio context. In a page that is opened as a file it has none. */
  function audioContext(jsPsych) {
    // In any other kind of session, an iPhone's silent switch mutes Web Audio.
    if (navigator.audioSession?.type === "auto") navigator.audioSession.type = "playback";
    return jsPsych.pluginAPI.audioContext() ?? (ownContext ??= new AudioContext());
  }

  async function decode(context, load, url) {
    const bytes = await load(url);
    return context.decodeAudioData(bytes).catch(() => {
      throw new Error("it is not a sound that this browser can play");
    });
  }

  /** The result of `promise`. While that keeps the listener waiting, `view` says so. */
  async function loading(view, promise) {
    const notice = element("p", { className: "synth-notice", role: "status" }, words.loading_label);
    const timer = setTimeout(() => view.append(notice), 1000 * BRIEF);
    try {
      return await promise;
    } finally {
      clearTimeout(timer);
      notice.remove();
    }
  }

  /** Show a trial's `view`, and return its decoded sounds. If one is faulty, say so in its place and throw. */
  async function present(context, display, trial, view) {
    useWords(trial);
    display.replaceChildren(view);
    view.scrollIntoView({ block: "nearest" });
    const sound = (url) =>
      decode(context, trial.load, url).catch((cause) => {
        const error = new Error(`${url}: ${cause.message}`, { cause });
        const lines = [words.failed_label, error.message].map((line) => element("p", {}, line));
        display.replaceChildren(element("div", { className: "synth-failure", role: "alert" }, ...lines));
        throw error;
      });
    return loading(view, Promise.all([trial.stimulus].flat().map(sound)));
  }

  let lastPress = -Infinity;
  for (const type of ["pointerdown", "pointerup", "keydown"]) addEventListener(type, () => (lastPress = now()), { capture: true });
  /** For how much longer a press may be the second half of a double tap. */
  const settling = () => Math.max(lastPress + DOUBLE_TAP - now(), 0);

  /** Enable and focus a new `button`, once the press that brought it up can no longer repeat onto it. */
  async function offer(button) {
    button.disabled = true;
    button.addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault());
    await sleep(settling());
    button.disabled = false;
    button.focus({ preventScroll: true });
  }

  /** Poll `done` until it is true. While the audio clock stands still, as after a phone call, ask for the
      press that alone may start it again. */
  async function runUntil(context, done) {
    const notice = element("button", { className: "synth-notice synth-button" }, words.suspended_label);
    const listening = new AbortController();
    const resume = () => context.state === "closed" || context.resume();
    for (const type of ["click", "keydown"]) document.addEventListener(type, resume, { signal: listening.signal });
    let [clock, moved] = [context.currentTime, now()];
    while (!done()) {
      if (context.currentTime > clock) [clock, moved] = [context.currentTime, now()];
      if (now() - moved < STALL || context.state === "closed") notice.remove();
      else if (!notice.isConnected) document.body.append(notice);
      await sleep(0.02);
    }
    listening.abort();
    notice.remove();
  }

  /** Wait for a click on `button`, and for the audio to run. Browsers unlock it only inside such a click. */
  async function unlock(context, button) {
    await offer(button);
    await new Promise((resolve) => button.addEventListener("click", () => resolve(void context.resume()), { once: true }));
    await runUntil(context, () => context.state === "running");
  }

  /** Decoded sounds, played in a row with a `gap` between them, and the clock of what is being heard. */
  class Playback {
    constructor(context, buffers, { gap = 0, delay = 0 } = {}) {
      this.context = context;
      this.outputLatency = context.outputLatency;
      this.start = context.currentTime + Math.max(delay, LEAD);
      this.interrupted = document.hidden;
      let time = 0;
      for (const buffer of buffers) {
        const source = new AudioBufferSourceNode(context, { buffer });
        source.connect(context.destination);
        source.start(this.start + time);
        time += buffer.duration + gap;
      }
      this.duration = time - gap;
    }

    get latency() {
      // A browser that does not know it gives none or 0, as most do just after audio has been unlocked.
      this.outputLatency ||= this.context.outputLatency;
      return (this.outputLatency || 0) + (this.context.baseLatency || 0);
    }

    /** How far into the sound the listener's ears are now, or were at `event`. Negative before it starts. */
    time(event) {
      const age = event ? Math.max(now() - event.timeStamp / 1000, 0) : 0;
      return this.context.currentTime - this.latency - this.start - age;
    }

    /** Resolves once the last sample has been heard. `tick` is told the time meanwhile. */
    async finish(tick = () => {}) {
      const drift = () => now() - this.context.currentTime;
      const before = drift();
      const interrupt = () => (this.interrupted = true);
      document.addEventListener("visibilitychange", interrupt);
      await runUntil(this.context, () => {
        const time = this.time();
        if (time < this.duration) tick(time);
        return time >= this.duration;
      });
      document.removeEventListener("visibilitychange", interrupt);
      this.interrupted ||= drift() - before > STALL;
      this.ended = now() - (this.time() - this.duration);
    }

    /** From the end of the sound to `event`. This is on the wall clock, since silent audio may be suspended. */
    responseTime(event) {
      return Math.max(event.timeStamp / 1000 - this.ended, 0);
    }

    get data() {
      return { latency_s: this.outputLatency ? this.latency : null, interrupted: this.interrupted };
    }
  }

  /** A continuous response. Changes are logged as they happen, so late timers cannot shift its samples. */
  class Trace {
    changes = [];

    constructor(playback) {
      this.playback = playback;
    }

    set(value, event) {
      this.changes.push([this.playback.time(event), value]);
    }

    /** The value that held at 0, step, 2 * step... to the end of the sound. It starts at 0. */
    sample(step) {
      let [index, value] = [0, 0];
      return Array.from({ length: Math.floor(this.playback.duration / step) + 1 }, (_, count) => {
        while (this.changes[index]?.[0] <= count * step) value = this.changes[index++][1];
        return value;
      });
    }
  }

  /** A plugin's `info`, with the parameters and data that all of them have. */
  const info = (name, parameters, data) => ({
    name,
    version: "1.0.0",
    parameters: {
      ...Object.fromEntries(Object.entries(WORDS).map(([key, word]) => [key, { type: ParameterType.STRING, default: word }])),
      ...parameters,
      /** Turns a stimulus into a promise of an ArrayBuffer. */
      load: { type: ParameterType.FUNCTION, default: download },
      /** Called when the sound is about to start. If it returns a promise, the sound waits for that. */
      on_play: { type: ParameterType.FUNCTION, default: () => {} },
    },
    data: {
      ...data,
      stimulus: { type: ParameterType.STRING, array: parameters.stimulus.array },
      input: { type: ParameterType.STRING },
      /** The output delay that was allowed for, or null if the browser does not tell it. */
      latency_s: { type: ParameterType.FLOAT },
      interrupted: { type: ParameterType.BOOL },
    },
  });

  return { element, sleep, next, inputOf, useWords, audioContext, decode, loading, present, settling, unlock, Playback, Trace, info };
})();

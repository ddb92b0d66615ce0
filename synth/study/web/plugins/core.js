/* What the plugins share. Load it after jsPsych and before them. Times are in seconds. */
var synthCore = (() => {
  "use strict";
  const { ParameterType } = jsPsychModule;

  /** Time for the browser to schedule a sound's first sample. */
  const LEAD = 0.15;
  /** How far the audio clock may fall behind the wall clock before a trial counts as interrupted. */
  const STALL = 0.5;

  /** An element. Strings among the children become text, never markup. */
  function element(tag, properties = {}, ...children) {
    const node = Object.assign(document.createElement(tag), properties);
    node.append(...children);
    return node;
  }

  const sleep = (seconds) => new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
  const next = (target, type) => new Promise((resolve) => target.addEventListener(type, resolve, { once: true }));
  const inputOf = (event) => (event.type === "keydown" ? "keys" : event.pointerType === "mouse" ? "mouse" : "touch");

  async function download(url) {
    const reply = await fetch(url);
    if (!reply.ok) throw new Error(`${url} could not be loaded (${reply.status})`);
    return reply.arrayBuffer();
  }

  function audioContext(jsPsych) {
    const context = jsPsych.pluginAPI.audioContext();
    if (!context) throw new Error("This plugin needs Web Audio: do not set use_webaudio to false.");
    return context;
  }

  const decode = async (context, load, url) => context.decodeAudioData(await load(url));

  /** Wait for a click on `button`. Browsers unlock audio only inside such a click. */
  function unlock(context, button) {
    button.disabled = false;
    button.focus({ preventScroll: true });
    return new Promise((resolve) => {
      button.addEventListener("click", () => resolve(context.resume()), { once: true });
    });
  }

  /** Decoded sounds, played in a row with a `gap` between them, and the clock of what is being heard. */
  class Playback {
    constructor(context, buffers, { gap = 0, delay = 0 } = {}) {
      this.context = context;
      this.latency = (context.outputLatency || 0) + (context.baseLatency || 0);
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

    /** How far into the sound the listener's ears are now, or were at `event`. Negative before it starts. */
    time(event) {
      const age = event ? Math.max(performance.now() - event.timeStamp, 0) / 1000 : 0;
      return this.context.currentTime - this.latency - this.start - age;
    }

    /** Resolves once the last sample has been heard. `tick` is told the time meanwhile. */
    async finish(tick = () => {}) {
      const listening = new AbortController();
      const { signal } = listening;
      const drift = () => performance.now() / 1000 - this.time();
      const before = drift();
      document.addEventListener("visibilitychange", () => (this.interrupted = true), { signal });
      // A phone call suspends audio, and only a touch may bring it back.
      document.addEventListener("click", () => this.context.state === "closed" || this.context.resume(), { signal });
      while (this.time() < this.duration) {
        tick(this.time());
        await sleep(0.02);
      }
      listening.abort();
      this.interrupted ||= drift() - before > STALL;
    }

    get data() {
      return { latency_s: this.latency, interrupted: this.interrupted };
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
      latency_s: { type: ParameterType.FLOAT },
      interrupted: { type: ParameterType.BOOL },
    },
  });

  return { element, sleep, next, inputOf, audioContext, decode, unlock, Playback, Trace, info };
})();

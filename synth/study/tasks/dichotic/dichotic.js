/* Plays a stereo sound while the listener shows which ear has their attention: -1 left, 0 middle, 1 right. */
var jsPsychSynthDichotic = (() => {
  "use strict";
  const { ParameterType } = jsPsychModule;
  const { element, inputOf, audioContext, loading, present, unlock, Playback, Trace, info } = synthCore;

  const KEYS = { ArrowLeft: -1, ArrowDown: 0, ArrowUp: 0, ArrowRight: 1 };

  return class {
    static info = info(
      "synth-dichotic",
      {
        stimulus: { type: ParameterType.AUDIO, default: undefined },
        prompt: { type: ParameterType.STRING, default: "Which ear has your attention?" },
        labels: { type: ParameterType.STRING, array: true, default: ["Left", "Both or neither", "Right"] },
        start_label: { type: ParameterType.STRING, default: "Start" },
        step_s: { type: ParameterType.FLOAT, default: 0.05 },
      },
      { values: { type: ParameterType.INT, array: true } },
    );

    constructor(jsPsych) {
      this.context = audioContext(jsPsych);
    }

    async trial(display, trial, on_load) {
      const areas = trial.labels.map((label) => element("div", {}, element("span", {}, label)));
      // The button is in the middle area, so every trial begins with the cursor there.
      const start = element("button", { className: "synth-button", disabled: true }, trial.start_label);
      areas[1].append(start);
      const stage = element("div", { className: "synth-ears" }, ...areas);
      const view = element("div", { className: "synth-task" }, element("p", {}, trial.prompt), stage);
      const buffers = await present(this.context, display, trial, view);
      on_load();
      await unlock(this.context, start);
      start.remove();
      await loading(view, trial.on_play());

      const playback = new Playback(this.context, buffers);
      const trace = new Trace(playback);
      let [input, pointed, finger] = ["none", null, null];
      const show = (side) => areas.forEach((area, index) => area.classList.toggle("chosen", index - 1 === side));
      const choose = (side, event) => {
        input = inputOf(event);
        trace.set(side, event);
        show(side);
      };
      const sideAt = (event) => {
        const { left, right } = areas[1].getBoundingClientRect();
        return event.clientX < left ? -1 : event.clientX > right ? 1 : 0;
      };
      const hover = (event) => {
        const side = sideAt(event);
        // A mouse that trembles where it lies must not undo a key or a touch.
        const resting = ["keys", "touch"].includes(input) && event.type === "pointermove" && (pointed ?? side) === side;
        pointed = side;
        if (!resting) choose(side, event);
      };
      // Only the latest finger to land in an area counts. Others may be holding the phone, or scrolling.
      const touch = (event) => {
        if (!stage.contains(event.target)) return;
        if (event.type === "pointerdown") finger = event.pointerId;
        if (event.pointerId === (finger ?? event.pointerId)) choose(sideAt(event), event);
      };
      const point = (event) => (event.pointerType === "mouse" ? hover : touch)(event);
      const press = (event) => {
        if (!(event.key in KEYS)) return;
        event.preventDefault();
        choose(KEYS[event.key], event);
      };
      const listening = new AbortController();
      for (const [type, handler] of [["pointermove", point], ["pointerdown", point], ["keydown", press]]) {
        window.addEventListener(type, handler, { signal: listening.signal });
      }
      show(0);
      await playback.finish();
      listening.abort();
      return { stimulus: trial.stimulus, values: trace.sample(trial.step_s), input, ...playback.data };
    }
  };
})();

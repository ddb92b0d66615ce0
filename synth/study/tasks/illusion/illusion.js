/* Loops a clip while a slider from 0 to 1 is sampled, then takes a final rating. */
var jsPsychSynthIllusion = (() => {
  "use strict";
  const { ParameterType } = jsPsychModule;
  const { element, next, inputOf, audioContext, loading, present, unlock, Playback, Trace, info } = synthCore;

  /** Keep `slider` at 0 until the function returned is called. Unlike a disabled slider, it can be grabbed
      meanwhile, and it then goes to wherever it is being held. */
  function pin(slider) {
    const pinned = new AbortController();
    const { signal } = pinned;
    let [grabbed, held] = [false, 0];
    slider.disabled = false;
    slider.setAttribute("aria-disabled", true);
    slider.addEventListener("pointerdown", () => ([grabbed, held] = [true, 0]), { signal });
    for (const type of ["mouseup", "touchend", "touchcancel"]) addEventListener(type, () => (grabbed = false), { signal });
    slider.addEventListener("input", () => ([held, slider.value] = [slider.value, 0]), { signal });
    return () => {
      pinned.abort();
      slider.removeAttribute("aria-disabled");
      if (grabbed) slider.value = held;
    };
  }

  return class {
    static info = info(
      "synth-illusion",
      {
        stimulus: { type: ParameterType.AUDIO, default: undefined },
        repetitions: { type: ParameterType.INT, default: 8 },
        pause_s: { type: ParameterType.FLOAT, default: 1 },
        countdown_s: { type: ParameterType.INT, default: 3 },
        step_s: { type: ParameterType.FLOAT, default: 0.1 },
        labels: { type: ParameterType.STRING, array: true, default: ["Not musical", "Very musical"] },
        prompt: { type: ParameterType.STRING, default: "How musical does it sound?" },
        playing_prompt: { type: ParameterType.STRING, default: "Move the slider as you listen." },
        final_prompt: { type: ParameterType.STRING, default: "Set your final rating." },
        start_label: { type: ParameterType.STRING, default: "Start" },
        submit_label: { type: ParameterType.STRING, default: "Submit rating" },
      },
      {
        values: { type: ParameterType.FLOAT, array: true },
        rating: { type: ParameterType.FLOAT },
        rt_s: { type: ParameterType.FLOAT },
      },
    );

    constructor(jsPsych) {
      this.context = audioContext(jsPsych);
    }

    async trial(display, trial, on_load) {
      const status = element("p", { className: "synth-status" });
      const slider = element("input", { type: "range", min: 0, max: 1, step: 0.01, value: 0, disabled: true });
      slider.setAttribute("aria-label", trial.prompt);
      const ends = element("div", { className: "synth-ends" }, ...trial.labels.map((end) => element("span", {}, end)));
      const button = element("button", { className: "synth-button", disabled: true }, trial.start_label);
      const view = element("div", { className: "synth-task synth-slider" }, element("p", {}, trial.prompt), status, slider, ends, button);
      const [buffer] = await present(this.context, display, trial, view);
      on_load();
      await unlock(this.context, button);
      Object.assign(button, { disabled: true, textContent: trial.submit_label });
      let input = "none";
      slider.onpointerdown = slider.onkeydown = (event) => void (input = inputOf(event));
      const release = pin(slider);
      await loading(view, trial.on_play());

      const buffers = Array(trial.repetitions).fill(buffer);
      const playback = new Playback(this.context, buffers, { gap: trial.pause_s, delay: trial.countdown_s });
      const trace = new Trace(playback);
      const enable = () => {
        if (slider.oninput) return;
        release();
        trace.set(slider.valueAsNumber);
        slider.oninput = (event) => trace.set(slider.valueAsNumber, event);
        slider.focus({ preventScroll: true });
        status.textContent = trial.playing_prompt;
      };
      await playback.finish((time) => {
        if (time >= 0) enable();
        else if (trial.countdown_s) status.textContent = Math.min(Math.ceil(-time), trial.countdown_s);
      });
      enable();
      status.textContent = trial.final_prompt;
      button.disabled = false;
      const click = await next(button, "click");
      return {
        stimulus: trial.stimulus,
        values: trace.sample(trial.step_s),
        rating: slider.valueAsNumber,
        rt_s: playback.responseTime(click),
        input,
        ...playback.data,
      };
    }
  };
})();

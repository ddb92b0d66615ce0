/* Loops a clip while a slider from 0 to 1 is sampled, then takes a final rating. */
var jsPsychSynthIllusion = (() => {
  "use strict";
  const { ParameterType } = jsPsychModule;
  const { element, next, inputOf, audioContext, decode, unlock, Playback, Trace, info } = synthCore;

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
      display.replaceChildren(
        element("div", { className: "synth-task synth-slider" }, element("p", {}, trial.prompt), status, slider, ends, button),
      );
      const buffer = await decode(this.context, trial.load, trial.stimulus);
      on_load();
      await unlock(this.context, button);
      Object.assign(button, { disabled: true, textContent: trial.submit_label });
      await trial.on_play();

      const buffers = Array(trial.repetitions).fill(buffer);
      const playback = new Playback(this.context, buffers, { gap: trial.pause_s, delay: trial.countdown_s });
      const trace = new Trace(playback);
      let input = "none";
      slider.oninput = (event) => trace.set(slider.valueAsNumber, event);
      slider.onpointerdown = slider.onkeydown = (event) => void (input = inputOf(event));
      const enable = () => {
        if (!slider.disabled) return;
        slider.disabled = false;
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
        rt_s: Math.max(playback.time(click) - playback.duration, 0),
        input,
        ...playback.data,
      };
    }
  };
})();

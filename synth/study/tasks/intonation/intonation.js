/* Plays two sounds, then takes their similarity as the height of a click in a blank field: 0 bottom, 1 top. */
var jsPsychSynthIntonation = (() => {
  "use strict";
  const { ParameterType } = jsPsychModule;
  const { element, inputOf, audioContext, loading, present, unlock, Playback, info } = synthCore;

  const KEY_STEPS = { ArrowUp: 0.02, ArrowDown: -0.02, PageUp: 0.2, PageDown: -0.2 };
  const clamp = (value) => Math.round(1000 * Math.min(Math.max(value, 0), 1)) / 1000;

  /** Resolves with the rating and its event. Without a pointer, arrow keys move a mark and Enter confirms it. */
  function answer(field) {
    const mark = element("hr", { hidden: true });
    field.append(mark);
    let height = 0.5;
    return new Promise((resolve) => {
      const move = (value) => {
        height = clamp(value);
        mark.hidden = false;
        mark.style.bottom = `${100 * height}%`;
      };
      // The press gives the place and the time. Only its click shows that it was not the start of a scroll.
      field.onpointerdown = (press) => {
        const box = field.getBoundingClientRect();
        field.onclick = () => {
          move((box.bottom - press.clientY) / box.height);
          resolve([height, press]);
        };
      };
      field.onkeydown = (event) => {
        if (event.key === "Enter" && !mark.hidden) resolve([height, event]);
        if (!(event.key in KEY_STEPS)) return;
        event.preventDefault();
        move(height + KEY_STEPS[event.key]);
      };
    });
  }

  return class {
    static info = info(
      "synth-intonation",
      {
        stimulus: { type: ParameterType.AUDIO, array: true, default: undefined },
        gap_s: { type: ParameterType.FLOAT, default: 0.5 },
        /** From the start of the trial to the first sound, loading included. */
        delay_s: { type: ParameterType.FLOAT, default: 1 },
        labels: { type: ParameterType.STRING, array: true, default: ["Less similar", "More similar"] },
        playing_prompt: { type: ParameterType.STRING, default: "Listen…" },
        prompt: { type: ParameterType.STRING, default: "How similar were they?" },
        start_label: { type: ParameterType.STRING, default: "Start" },
      },
      { rating: { type: ParameterType.FLOAT }, rt_s: { type: ParameterType.FLOAT } },
    );

    constructor(jsPsych) {
      this.context = audioContext(jsPsych);
    }

    async trial(display, trial, on_load) {
      const due = performance.now() / 1000 + trial.delay_s;
      const status = element("p", {}, trial.playing_prompt);
      const field = element("div", { className: "synth-field", tabIndex: 0 });
      const [low, high] = trial.labels.map((label) => element("small", {}, label));
      const view = element("div", { className: "synth-task synth-pair" }, status, element("div", {}, high, field, low));
      const buffers = await present(this.context, display, trial, view);
      on_load();
      if (this.context.state !== "running") {
        const start = field.appendChild(element("button", { className: "synth-button" }, trial.start_label));
        await unlock(this.context, start);
        start.remove();
      }
      await loading(view, trial.on_play());

      const delay = due - performance.now() / 1000;
      const playback = new Playback(this.context, buffers, { gap: trial.gap_s, delay });
      await playback.finish();
      status.textContent = trial.prompt;
      field.classList.add("open");
      field.focus({ preventScroll: true });
      const [rating, event] = await answer(field);
      return { stimulus: trial.stimulus, rating, rt_s: playback.responseTime(event), input: inputOf(event), ...playback.data };
    }
  };
})();

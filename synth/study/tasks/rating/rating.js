/* Plays a sound, perhaps with a slider to move meanwhile, and then asks questions. Load it after questions.js. */
var jsPsychSynthRating = (() => {
  "use strict";
  const { ParameterType } = jsPsychModule;
  const { element, sleep, next, inputOf, audioContext, present, loading, unlock, Playback, Trace, info } = synthCore;

  const COUNTS = ["1", "2", "3", "4", "5", "6"];

  /** The slider that is moved during the sound. It has a place from the start, and can be held beforehand. */
  function liveSlider(question) {
    const { node } = synthQuestions.form([{ ...question, type: "slider", low: 0, high: 1 }], {});
    const input = node.querySelector("input");
    input.value = (question.start ?? 0.5) * input.max;
    input.dispatchEvent(new Event("input"));
    return {
      node,
      follow(playback) {
        const trace = new Trace(playback);
        const note = (event) => trace.set(input.value / input.max, event);
        note();
        input.addEventListener("input", note);
        input.focus({ preventScroll: true });
        return trace;
      },
    };
  }

  return class {
    static info = info(
      "synth-rating",
      {
        stimulus: { type: ParameterType.AUDIO, default: undefined },
        /** As in study.toml, with every key given. */
        questions: { type: ParameterType.OBJECT, array: true, default: [] },
        while_listening: { type: ParameterType.OBJECT, default: null },
        /** Ask how many beeps there were, in place of the questions. The page looks the same until then. */
        catch_trial: { type: ParameterType.BOOL, default: false },
        step_s: { type: ParameterType.FLOAT, default: 0.1 },
        playing_prompt: { type: ParameterType.STRING, default: "Listen to the end." },
        moving_prompt: { type: ParameterType.STRING, default: "Move the slider as you listen." },
        final_prompt: { type: ParameterType.STRING, default: "Now give your answers." },
        catch_question: { type: ParameterType.STRING, default: "How many beeps did you hear?" },
        start_label: { type: ParameterType.STRING, default: "Start" },
        submit_label: { type: ParameterType.STRING, default: "Submit" },
        required_label: { type: ParameterType.STRING, default: "Please answer this question." },
        number_label: { type: ParameterType.STRING, default: "Please enter a number in the range allowed." },
        whole_number_label: { type: ParameterType.STRING, default: "Please enter a whole number in the range allowed." },
      },
      {
        answers: { type: ParameterType.OBJECT },
        counted: { type: ParameterType.INT },
        values: { type: ParameterType.FLOAT, array: true },
        rt_s: { type: ParameterType.FLOAT },
      },
    );

    constructor(jsPsych) {
      this.context = audioContext(jsPsych);
    }

    async trial(display, trial, on_load) {
      const slider = trial.while_listening && liveSlider(trial.while_listening);
      const status = element("p", { className: "synth-status" });
      status.setAttribute("role", "status");
      const button = element("button", { className: "synth-button", disabled: true }, trial.start_label);
      const view = element("div", { className: "synth-task synth-asking" }, status, slider?.node ?? "", button);
      let input = "none";
      view.onpointerdown = view.onkeydown = (event) => void (event.target === button || (input = inputOf(event)));
      const [buffer] = await present(this.context, display, trial, view);
      on_load();
      await unlock(this.context, button);
      button.disabled = true;
      await loading(view, trial.on_play());

      const playback = new Playback(this.context, [buffer]);
      const trace = slider?.follow(playback);
      status.textContent = slider ? trial.moving_prompt : trial.playing_prompt;
      await playback.finish();
      const values = trace && !trial.catch_trial ? trace.sample(trial.step_s) : [];
      const heard = { stimulus: trial.stimulus, values, ...playback.data };

      const counting = { name: "counted", type: "choice", text: trial.catch_question, options: COUNTS, required: true };
      const questions = trial.catch_trial ? [counting] : trial.questions;
      if (!questions.length) return { ...heard, answers: {}, counted: null, rt_s: null, input };
      const form = synthQuestions.form(questions, trial);
      status.textContent = trial.final_prompt;
      button.textContent = trial.submit_label;
      view.replaceChildren(status, form.node, button);
      // A hand that is still moving the slider must not answer a question.
      form.node.disabled = Boolean(slider);
      if (slider) await sleep(0.5);
      form.node.disabled = button.disabled = false;
      Object.assign(form.node, { tabIndex: -1 }).focus({ preventScroll: true });
      let click, answers;
      do click = await next(button, "click");
      while (!(answers = form.answers()));
      return {
        ...heard,
        answers: trial.catch_trial ? {} : answers,
        counted: trial.catch_trial ? Number(answers.counted) : null,
        rt_s: playback.responseTime(click),
        input,
      };
    }
  };
})();

/* The study as a jsPsych timeline. The server says which step is next, so a reload resumes in place. */
import { check } from "./checks.js";
import { consent, ending, languages, pause, stopped } from "./screens.js";
import { Session } from "./session.js";
import timeline from "./timeline.js";
import { prose, say, study, text } from "./words.js";

// The task's plugin and the number of sounds in a trial.
const { type, parts = 1 } = timeline;

const session = new Session(study, stop);
const jsPsych = initJsPsych({ display_element: "study" });
const context = synthCore.audioContext(jsPsych);
synthCore.useWords(study.words);
const progress = document.getElementById("progress");
const main = document.getElementById("study");

const onTrial = () => session.next?.step === "trial";

/** Silence this page for good, and say why in a new element, which a trial under way cannot draw over. */
function stop(error) {
  const display = main.cloneNode();
  document.getElementById("study").replaceWith(display);
  progress.hidden = true;
  if (context.currentTime && context.state !== "closed") context.close();
  stopped(display, error);
}

function soundsOf(trial) {
  return Array.from({ length: parts }, (_, part) => `trials/${trial}/sounds/${part}`);
}

let instructed = false;

/** The heading and text of the page that comes before the next trial, if one does. */
function interlude() {
  const done = session.next.trial - 1 - study.practice;
  const left = session.next.trials - session.next.trial + 1;
  if (!instructed) return [say(session.next.trial > 1 ? "welcome_heading" : "instructions_heading"), prose(study.instructions)];
  if (done === 0 && study.practice) return [say("practice_over_heading"), text("practice_over_text")];
  if (done > 0 && done % study.options.block === 0) return [say("break_heading"), text("break_text", { count: left })];
  return null;
}

/** Everything up to the next trial. */
class Pages {
  static info = { name: "synth-pages", version: "1.0.0", parameters: {}, data: {} };

  async trial(display) {
    progress.textContent = "";
    if (!session.next) await consent(display, study, session);
    if (session.next.step === "languages") await languages(display, study, session);
    while (session.next.step === "check") await check(display, context, session);
    if (!onTrial()) return;
    soundsOf(session.next.trial).forEach((path) => session.prefetch(path));
    await pause(display, context, ...interlude());
    instructed = true;
  }
}

const { block, languages: _, ...options } = study.options;
// A word that has the name of one of the plugin's parameters is given to it.
const words = Object.entries(study.words).filter(([name]) => name in type.info.parameters);
let view;

const task = {
  type,
  ...Object.fromEntries(words),
  ...options,
  step_s: study.step_s,
  stimulus: () => (parts > 1 ? soundsOf(session.next.trial) : soundsOf(session.next.trial)[0]),
  load: (path) => session.sound(path),
  on_start(parameters) {
    Object.assign(parameters, session.next.told);
    const { trial, trials } = session.next;
    progress.textContent =
      trial <= study.practice
        ? say("practice_progress", { number: trial, count: study.practice })
        : say("trial_progress", { number: trial - study.practice, count: trials - study.practice });
  },
  on_play() {
    const { trial, trials } = session.next;
    view = jsPsych.getDisplayElement().firstChild;
    if (trial < trials) soundsOf(trial + 1).forEach((path) => session.prefetch(path));
    return session.begin(`trials/${trial}`);
  },
  on_finish(data) {
    // jsPsych has cleared the page. Putting the trial back while it is saved avoids a flash.
    jsPsych.getDisplayElement().append(Object.assign(view, { inert: true }));
    const fields = Object.keys(type.info.data).filter((name) => name !== "stimulus");
    const answer = Object.fromEntries(fields.map((name) => [name, data[name]]));
    return session.save(`trials/${session.next.trial}`, answer);
  },
};

const loop = {
  timeline: [
    { timeline: [{ type: Pages }], conditional_function: () => !onTrial() || interlude() !== null },
    { timeline: [task], conditional_function: onTrial },
  ],
  loop_function: () => !session.finished,
};

try {
  await session.resume();
  main.replaceChildren();
  if (!session.finished) await jsPsych.run([loop]);
  progress.textContent = "";
  ending(main, session.next);
} catch (error) {
  stop(error);
}

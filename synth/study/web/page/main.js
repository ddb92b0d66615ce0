/* The study as a jsPsych timeline. The server says which step is next, so a reload resumes in place. */
import { check } from "./checks.js";
import { ending } from "./endings.js";
import { offerRights, rightsAreOpen } from "./rights.js";
import { card, consent, languages, pause, questionnaire, refused } from "./screens.js";
import { Session } from "./session.js";
import timeline from "./timeline.js";
import { prose, say, study, text } from "./words.js";

// The task's plugin and the number of sounds in a trial.
const { type, parts = 1 } = timeline;

/** Whether the participant has looked away from this trial, at their consent. */
let distracted = false;

const session = new Session(study, {
  onStop: (error) => refused(silence(), error),
  onRecord: () => offerRights(session, { onOpen: () => (distracted = true), leave }),
});
const jsPsych = initJsPsych({ display_element: "study" });
const context = synthCore.audioContext(jsPsych);
synthCore.useWords(study.words);
const progress = document.getElementById("progress");
const main = document.getElementById("study");

const onTrial = () => session.next?.step === "trial";

/** Silence this page for good, and give a new element to write in, which a trial under way cannot draw over. */
function silence() {
  const display = main.cloneNode();
  document.getElementById("study").replaceWith(display);
  progress.hidden = document.getElementById("saving").hidden = true;
  if (context.currentTime && context.state !== "closed") context.close();
  return display;
}

async function leave(how) {
  const display = silence();
  card(display, say("saving_label"));
  try {
    await session.leave(how);
    await ending(display, session.next);
  } catch (error) {
    refused(display, error);
  }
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
    if (!session.next) await consent(display, session);
    if (session.next.step === "questionnaire") await questionnaire(display, session);
    if (session.next.step === "languages") await languages(display, session);
    while (session.next.step === "check") await check(display, context, session);
    if (!onTrial()) return;
    soundsOf(session.next.trial).forEach((path) => session.prefetch(path));
    await pause(display, context, ...interlude());
    instructed = true;
    if (session.next.trial === 1 && study.practice) await pause(display, context, say("practice_heading"), text("practice_text"));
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
    distracted = rightsAreOpen();
    view = jsPsych.getDisplayElement().firstChild;
    if (trial < trials) soundsOf(trial + 1).forEach((path) => session.prefetch(path));
    return session.begin(`trials/${trial}`);
  },
  on_finish(data) {
    // jsPsych has cleared the page. Putting the trial back while it is saved avoids a flash.
    jsPsych.getDisplayElement().append(Object.assign(view, { inert: true }));
    const fields = Object.keys(type.info.data).filter((name) => name !== "stimulus");
    const answer = Object.fromEntries(fields.map((name) => [name, data[name]]));
    answer.interrupted ||= distracted;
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
  await ending(main, session.next);
} catch (error) {
  refused(silence(), error);
}

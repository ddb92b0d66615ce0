/* The volume step, the left/right check and the headphone test. The server knows the answers and marks them. */
import { button, card, pause, row } from "./screens.js";
import { say, study, text } from "./words.js";

const { decode, element, next, Playback } = synthCore;

async function volume(display, context, load) {
  const [play, go] = ["play_label", "continue_label"].map((word) => button(word, { disabled: true }));
  const loading = element("p", {}, say("loading_label"));
  card(display, say("volume_heading"), text("volume_text"), row(play, go), loading);
  const buffer = await load(0);
  loading.remove();
  play.disabled = false;
  play.onclick = async () => {
    play.disabled = true;
    await context.resume();
    await new Playback(context, [buffer]).finish();
    play.disabled = go.disabled = false;
    go.focus();
  };
  await next(go, "click");
  play.disabled = go.disabled = true;
  return [];
}

async function test(display, context, load, { name, items, again }, begin) {
  const heading = say(`${name}_heading`);
  const buffers = Array.from({ length: items }, (_, item) => load(item));
  const about = { wrong: [`${name}_retry_text`], reversed: ["swapped_text"], abandoned: ["abandoned_text", `${name}_text`] };
  await pause(display, context, heading, ...[...(about[again] ?? [`${name}_text`]), "stay_text"].map((word) => text(word)));
  // The attempt begins only once nothing is left to load, so that a slow network cannot cost it.
  card(display, heading, say("loading_label"));
  await Promise.all(buffers);
  await begin();
  const answers = [];
  const question = element("p", { tabIndex: -1 });
  const buttons = study.words[`${name}_choices`].map((choice) => element("button", { className: "synth-button" }, choice));
  const enable = (on) => buttons.forEach((choice) => (choice.disabled = !on));
  card(display, heading, question, row(...buttons));
  for (const loading of buffers) {
    // A disabled button loses the focus, so the question holds it while the sound plays.
    question.textContent = say(`${name}_question`, { number: answers.length + 1, count: items });
    question.focus({ preventScroll: true });
    enable(false);
    await new Playback(context, [await loading], { delay: 0.4 }).finish();
    enable(true);
    buttons[answers.at(-1) ?? 0].focus({ preventScroll: true });
    answers.push(await new Promise((resolve) => buttons.forEach((choice, index) => (choice.onclick = () => resolve(index)))));
  }
  enable(false);
  return answers;
}

export async function check(display, context, session) {
  const path = `checks/${session.next.name}/${session.next.attempt}`;
  const load = (item) => decode(context, (url) => session.sound(url), `${path}/sounds/${item}`);
  const begin = () => session.begin(path);
  const answers = await (session.next.name === "volume" ? volume : test)(display, context, load, session.next, begin);
  await session.save(path, { answers });
}

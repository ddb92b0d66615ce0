/* The volume step, the left/right check and the headphone test. The server knows the answers and marks them. */
import { button, card, pause, row } from "./screens.js";

const { decode, next, Playback } = synthCore;

const TESTS = {
  sides: {
    heading: "Left or right?",
    about: "You will hear a few short sounds, each in one ear only. Say which ear it was.",
    retry: "That was not quite right. Check that you wear both earpieces and that mono audio is off, then try once more.",
    question: "In which ear was the sound?",
    choices: ["Left", "Right"],
  },
  huggins: {
    heading: "Headphone test",
    about: "You will hear three bursts of noise at a time. One of the three hides a faint tone. Say which one.",
    retry: "That was not quite right. This works only on stereo headphones, with sound effects off. Try once more.",
    question: "Which noise hid a tone?",
    choices: ["First", "Second", "Third"],
  },
};
const SWAPPED = "Your left and right seem to be swapped. Turn your headphones round, then try once more.";
const ABANDONED = "The page was left or reloaded during this test, which counts as a try. You have one more.";
const STAY = "Once it has begun, do not reload or leave this page: that would count as a try.";

async function volume(display, context, load) {
  const [play, go] = [button("Play", true), button("Continue", true)];
  const text = "Put on your headphones, somewhere quiet. Start with the volume low, play the sound, and raise " +
    "the volume until it is comfortable. Then leave it there.";
  card(display, "Set the volume", text, row(play, go));
  const buffer = await load(0);
  play.disabled = false;
  play.onclick = async () => {
    play.disabled = true;
    await context.resume();
    await new Playback(context, [buffer]).finish();
    play.disabled = go.disabled = false;
  };
  await next(go, "click");
  play.disabled = go.disabled = true;
  return [];
}

async function test(display, context, load, { name, items, again }, begin) {
  const { heading, about, retry, question, choices } = TESTS[name];
  const buffers = Array.from({ length: items }, (_, item) => load(item));
  const text = { wrong: retry, reversed: SWAPPED, abandoned: `${ABANDONED}\n\n${about}` }[again] ?? about;
  await pause(display, context, heading, `${text}\n\n${STAY}`);
  // The attempt begins only once nothing is left to load, so that a slow network cannot cost it.
  card(display, heading, "Loading…");
  await Promise.all(buffers);
  await begin();
  const answers = [];
  for (const loading of buffers) {
    const buttons = choices.map((choice) => button(choice, true));
    const enable = (on) => buttons.forEach((choice) => (choice.disabled = !on));
    card(display, heading, `${question} (${answers.length + 1} of ${items})`, row(...buttons));
    await new Playback(context, [await loading], { delay: 0.4 }).finish();
    enable(true);
    answers.push(await Promise.race(buttons.map((choice, index) => next(choice, "click").then(() => index))));
    enable(false);
  }
  return answers;
}

export async function check(display, context, session) {
  const path = `checks/${session.next.name}/${session.next.attempt}`;
  const load = (item) => decode(context, (url) => session.sound(url), `${path}/sounds/${item}`);
  const begin = () => session.begin(path);
  const answers = await (session.next.name === "volume" ? volume : test)(display, context, load, session.next, begin);
  await session.save(path, { answers });
}

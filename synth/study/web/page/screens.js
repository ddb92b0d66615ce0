/* The pages around the trials. A participant's words go in as text, never as markup. */
import { oneLine, REFUSED } from "./session.js";
import { prose, say, study, text } from "./words.js";

const { element, next, settling, unlock } = synthCore;

let shielded;
// A key that is held down must not press one page's button after another.
addEventListener("keydown", (event) => event.repeat && event.target.matches?.("button, a") && event.key === "Enter" && event.preventDefault());

/** Keep the second half of a double tap from whatever has just appeared under the finger. */
export function shield() {
  const wait = 1000 * settling();
  if (wait <= 0) return;
  document.body.classList.add("shielded");
  clearTimeout(shielded);
  shielded = setTimeout(() => document.body.classList.remove("shielded"), wait);
}

export const button = (word, properties = {}) => element("button", { className: "synth-button", ...properties }, say(word));
export const lesserButton = (word, properties = {}) => button(word, { className: "synth-button lesser", ...properties });
export const row = (...buttons) => element("div", { className: "buttons" }, ...buttons);
const box = (label) => element("label", {}, element("input", { type: "checkbox" }), label);

/** A new page. Its heading takes the focus, so that a screen reader begins there. */
export function card(display, heading, ...content) {
  const title = element("h1", { tabIndex: -1 }, heading);
  display.replaceChildren(element("section", { className: "card" }, title, ...content));
  title.focus({ preventScroll: true });
  (display.closest("dialog") ?? window).scrollTo(0, 0);
  shield();
}

/** A page with one button, which also unlocks audio. */
export function pause(display, context, heading, ...content) {
  const go = button("continue_label");
  card(display, heading, ...content, row(go));
  return unlock(context, go);
}

export const contact = () => (study.contact ? [element("h2", {}, say("contact_heading")), prose(study.contact)] : []);

export async function consent(display, session) {
  const changed = history.state?.outdated ? [text("changed_text")] : [];
  history.replaceState(null, "");
  const [agree, go, decline] = [box(say("agree_label")), button("continue_label", { disabled: true }), lesserButton("decline_label")];
  agree.onchange = () => (go.disabled = !agree.control.checked);
  const form = session.preview ? [text("preview_text")] : [agree, row(go, decline)];
  card(display, study.title, ...changed, prose(study.consent), ...contact(), ...form);
  const { target } = await Promise.race([next(go, "click"), next(decline, "click")]);
  go.disabled = decline.disabled = agree.control.disabled = true;
  await (target === go ? session.enrol() : session.decline());
}

export async function questionnaire(display, session) {
  const { part, questions } = session.next;
  const [form, go] = [synthQuestions.form(questions, study.words), button("continue_label")];
  card(display, say(`${part}_heading`), form.node, row(go));
  let answers;
  do await next(go, "click");
  while (!(answers = form.answers()));
  go.disabled = form.node.disabled = true;
  await session.save(`questionnaires/${part}`, { answers });
}

export async function languages(display, session) {
  const boxes = study.options.languages.map(box);
  const [other, go] = [element("input", { type: "text", maxLength: 200 }), button("continue_label")];
  card(display, say("languages_heading"), text("languages_text"), ...boxes, element("label", {}, say("other_label"), other), row(go));
  await next(go, "click");
  go.disabled = true;
  const ticked = boxes.filter((label) => label.control.checked).map((label) => label.textContent);
  await session.save("languages", { languages: [...ticked, other.value].map(oneLine).filter(Boolean) });
}

/** For each refusal that stops a page: a heading, a text, and the label of the button that reloads it. */
const STOPS = {
  [REFUSED.superseded]: ["other_tab_heading", "go_there_text", "other_tab_label"],
  [REFUSED.moved]: ["other_browser_heading", "go_there_text", "other_browser_label"],
  [REFUSED.stranger]: ["no_record_heading", "no_record_text", "no_record_label"],
};

export function refused(display, error) {
  if (error.status === REFUSED.outdated) {
    history.replaceState({ outdated: true }, "");
    return location.reload();
  }
  console.warn(error);
  const [heading, about, label] = STOPS[error.status] ?? ["error_heading", "error_text", "reload_label"];
  const reload = button(label, { onclick: () => location.reload() });
  card(display, say(heading), text(about, { code: error.status ?? error.name }), row(reload), ...contact());
}

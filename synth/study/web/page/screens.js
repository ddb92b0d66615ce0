/* The pages around the trials. The researcher's and the participant's words go in as text, never as markup. */
import { oneLine, REFUSED } from "./session.js";
import { prose, say, text } from "./words.js";

const { element, next, unlock } = synthCore;

export const button = (word, disabled = false) => element("button", { className: "synth-button", disabled }, say(word));
export const row = (...buttons) => element("div", { className: "buttons" }, ...buttons);
const box = (label) => element("label", {}, element("input", { type: "checkbox" }), label);

export function card(display, heading, ...content) {
  display.replaceChildren(element("section", { className: "card" }, element("h1", {}, heading), ...content));
  window.scrollTo(0, 0);
}

/** A page with one button, which also unlocks audio. */
export function pause(display, context, heading, ...content) {
  const go = button("continue_label");
  card(display, heading, ...content, row(go));
  return unlock(context, go);
}

export async function consent(display, study, session) {
  const changed = history.state?.outdated ? text("changed_text") : "";
  history.replaceState(null, "");
  const [agree, go] = [box(say("agree_label")), button("continue_label", true)];
  agree.onchange = () => (go.disabled = !agree.control.checked);
  const form = session.preview ? [text("preview_text")] : [agree, row(go)];
  card(display, study.title, changed, prose(study.consent), prose(study.contact), ...form);
  await next(go, "click");
  go.disabled = agree.control.disabled = true;
  await session.enrol();
}

export async function languages(display, study, session) {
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

export function stopped(display, error) {
  if (error.status === REFUSED.outdated) {
    history.replaceState({ outdated: true }, "");
    return location.reload();
  }
  const [heading, about, label] = STOPS[error.status] ?? ["error_heading", "error_text", "reload_label"];
  card(display, say(heading), text(about, { code: error.status ?? error.name }), row(Object.assign(button(label), { onclick: () => location.reload() })));
}

export function ending(display, { step, message, code, url }) {
  if (step.endsWith("_elsewhere")) return card(display, say(`${step}_heading`), text(`${step}_text`));
  const parts = [];
  if (code) parts.push(element("p", {}, say("code_label"), " ", element("code", {}, code)));
  if (url) parts.push(row(element("a", { className: "synth-button", href: url, target: "_top" }, say("finish_label"))));
  card(display, say(`${step}_heading`), prose(message), ...parts);
}

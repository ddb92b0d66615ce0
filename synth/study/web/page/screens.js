/* The pages around the trials. The researcher's and the participant's words go in as text, never as markup. */
import { oneLine, REFUSED } from "./session.js";

const { element, next, unlock } = synthCore;

export const button = (label, disabled = false) => element("button", { className: "synth-button", disabled }, label);
export const row = (...buttons) => element("div", { className: "buttons" }, ...buttons);
const box = (label) => element("label", {}, element("input", { type: "checkbox" }), label);

export function card(display, heading, text, ...rest) {
  const paragraphs = text.trim().split(/\n\s*\n/).map((paragraph) => element("p", {}, paragraph));
  display.replaceChildren(element("section", { className: "card" }, element("h1", {}, heading), ...paragraphs, ...rest));
  window.scrollTo(0, 0);
}

/** A page with one button, which also unlocks audio. */
export function pause(display, context, heading, text) {
  const go = button("Continue");
  card(display, heading, text, row(go));
  return unlock(context, go);
}

export async function consent(display, study, session) {
  const changed = history.state?.outdated ? "The study has changed since you opened it. Please read this page again.\n\n" : "";
  history.replaceState(null, "");
  const [agree, go] = [box("I have read this and agree to take part."), button("Continue", true)];
  agree.onchange = () => (go.disabled = !agree.control.checked);
  const form = session.preview ? [element("p", {}, "Accept the HIT to take part.")] : [agree, row(go)];
  card(display, study.title, changed + study.consent, ...form);
  await next(go, "click");
  go.disabled = agree.control.disabled = true;
  await session.enrol();
}

export async function languages(display, study, session) {
  const boxes = study.options.languages.map(box);
  const [other, go] = [element("input", { type: "text", maxLength: 200 }), button("Continue")];
  const text = "In which languages could you hold an everyday conversation?";
  card(display, "Your languages", text, ...boxes, element("label", {}, "Other", other), row(go));
  await next(go, "click");
  go.disabled = true;
  const ticked = boxes.filter((label) => label.control.checked).map((label) => label.textContent);
  await session.save("languages", { languages: [...ticked, other.value].map(oneLine).filter(Boolean) });
}

const ELSEWHERE = {
  started_elsewhere: [
    "You have begun in another browser",
    "Open your link in the browser in which you began, and go on there. If you cannot, contact the researcher.",
  ],
  complete_elsewhere: [
    "You have already taken part",
    "This study can be done only once. To see its last page again, open your link in the browser in which you did it.",
  ],
};

/** For each refusal that stops a page: a heading, a text, and the label of the button that reloads it. */
const STOPS = {
  [REFUSED.superseded]: ["The study is open in another tab", "Go on there, and close this tab. Nothing is recorded here.", "Use this tab instead"],
  [REFUSED.moved]: ["The study is open in another browser", "Go on there, and close this tab. Nothing is recorded here.", "Use this browser instead"],
  [REFUSED.stranger]: ["Your answers cannot be saved", "The server does not have your record. Please contact the researcher.", "Try again"],
};

export function stopped(display, error) {
  if (error.status === REFUSED.outdated) {
    history.replaceState({ outdated: true }, "");
    return location.reload();
  }
  const unknown = ["Something went wrong", `Your latest step may not be saved. Reload the page to go on.\n\n(${error.message})`, "Reload"];
  const [heading, text, label] = STOPS[error.status] ?? unknown;
  card(display, heading, text, row(Object.assign(button(label), { onclick: () => location.reload() })));
}

export function ending(display, { step, message, code, url }) {
  if (step in ELSEWHERE) return card(display, ...ELSEWHERE[step]);
  const parts = [];
  if (code) parts.push(element("p", {}, "Your code: ", element("code", {}, code)));
  if (url) parts.push(row(element("a", { className: "synth-button", href: url, target: "_top" }, "Finish")));
  card(display, step === "complete" ? "Thank you" : "The study ends here", message, ...parts);
}

/* The debrief, the last pages, and the way back to the site that sent the participant. */
import { button, card, contact, lesserButton, row } from "./screens.js";
import { prose, say, study, text } from "./words.js";

const { element, next } = synthCore;

/** An external HIT ends when its frame posts the assignment's id to the site that its link names. */
function hitForm(fields) {
  const query = new URLSearchParams(location.search);
  const [site, assignmentId] = [query.get("turkSubmitTo")?.replace(/\/$/, ""), query.get("assignmentId")];
  if (!assignmentId || !study.mturk_sites.includes(site)) return null;
  const inputs = Object.entries({ assignmentId, ...fields }).map(([name, value]) => element("input", { type: "hidden", name, value }));
  return element("form", { method: "post", action: `${site}/mturk/externalSubmit` }, ...inputs, button("finish_label"));
}

function wayBack({ step, code, url }) {
  // A submitted HIT asks for pay. Without a code, someone who has not finished returns the HIT instead.
  const form = (step === "complete" || code) && hitForm({ outcome: step, code });
  if (form) return [form];
  return url ? [element("a", { className: "synth-button", href: url, target: "_top" }, say("finish_label"))] : [];
}

let debriefed = false;

export async function ending(display, page) {
  const { step, message, code, debrief } = page;
  if (step.endsWith("_elsewhere")) return card(display, say(`${step}_heading`), text(`${step}_text`), ...contact());
  if (debrief && !debriefed) {
    const go = button("continue_label");
    card(display, say("debrief_heading"), prose(debrief), row(go));
    await next(go, "click");
    debriefed = true;
  }
  const shownCode = code ? [element("p", {}, say("code_label"), " ", element("code", {}, code))] : [];
  const reconsider = step === "declined" ? [lesserButton("back_label", { onclick: () => location.reload() })] : [];
  card(display, say(`${step}_heading`), prose(message), ...shownCode, row(...wayBack(page), ...reconsider));
}

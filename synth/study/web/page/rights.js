/* What a participant may do at any time: read their consent and the contact details again, stop, or withdraw. */
import { button, card, contact, lesserButton, row, shield } from "./screens.js";
import { prose, say, study, text } from "./words.js";

const { element } = synthCore;

const dialog = document.getElementById("rights");
const opener = document.getElementById("open-rights");

/** Show the button that opens the dialog. `onOpen` is told when it does, and `leave` is given "stop" or "withdraw". */
export function offerRights(session, { onOpen, leave }) {
  function close() {
    dialog.close();
    shield();
  }

  function confirm(how) {
    const yes = lesserButton(`${how}_label`, { onclick: () => (close(), leave(how)) });
    card(dialog, say("confirm_heading"), text(`${how}_text`), row(button("back_label", { onclick: overview }), yes));
  }

  function overview() {
    const { consent = study.consent, listener } = session.record;
    const ways = session.next.step === "withdrawn" ? [] : session.finished ? ["withdraw"] : ["stop", "withdraw"];
    const id = listener ? [element("p", {}, say("listener_label", { listener }))] : [];
    const buttons = ways.map((how) => lesserButton(`${how}_label`, { onclick: () => confirm(how) }));
    card(dialog, say("rights_heading"), prose(consent), ...contact(), ...id, row(button("back_label", { onclick: close }), ...buttons));
  }

  // A trial that goes on behind the dialog must not take these for answers.
  for (const type of ["pointerdown", "pointermove", "keydown"]) {
    dialog.addEventListener(type, (event) => event.stopPropagation());
  }
  opener.onclick = () => {
    onOpen();
    dialog.showModal();
    overview();
  };
  opener.hidden = false;
}

export const rightsAreOpen = () => dialog.open;

/* Widgets for a researcher's questions, as synth/study/questions.py declares them. Load it after core.js.
   None starts with an answer. A widget is `{ nodes, read }`: `read` gives null for no answer, and undefined for a wrong one. */
var synthQuestions = (() => {
  "use strict";
  const { element } = synthCore;

  const STEPS = 100;
  const MAX_TEXT = 2000;
  /** How far a finger moves sideways, in pixels, before it is dragging and not scrolling. */
  const DRAG = 8;
  let made = 0;

  const ends = (labels) => element("div", { className: "synth-anchors" }, ...labels.map((label) => element("span", {}, label)));

  /** A radio button or box for each of `captions`, and the positions of those that are ticked. */
  function ticks(type, question, id, captions) {
    const inputs = captions.map(() => element("input", { type, name: id }));
    const labels = inputs.map((input, index) => element("label", {}, input, element("span", {}, captions[index])));
    if (type === "radio" && !question.required) {
      // A second click takes an optional answer back.
      let last;
      for (const input of inputs) {
        input.onclick = () => {
          input.checked = input !== last;
          last = input.checked ? input : null;
        };
      }
    }
    return { inputs, labels, ticked: () => inputs.flatMap((input, index) => (input.checked ? [index] : [])) };
  }

  function scale(question, id) {
    const { points, low, labels: names } = question;
    const numbers = Array.from({ length: points }, (_, index) => low + index);
    const nameOf = (index) => names[(index * (names.length - 1)) / (points - 1)] ?? "";
    const worded = names.length === points && points > 3;
    const { inputs, labels, ticked } = ticks("radio", question, id, numbers.map((number, index) => (worded && nameOf(index)) || `${number}`));
    inputs.forEach((input, index) => input.setAttribute("aria-label", `${numbers[index]} ${nameOf(index)}`.trim()));
    const row = element("div", { className: worded ? "synth-points worded" : "synth-points" }, ...labels);
    return { nodes: worded ? [row] : [row, ends(names)], read: () => numbers[ticked()[0]] ?? null };
  }

  function choice(question, id) {
    const { labels, ticked } = ticks("radio", question, id, question.options);
    return { nodes: labels, read: () => question.options[ticked()[0]] ?? null };
  }

  function multiple(question, id) {
    const { labels, ticked } = ticks("checkbox", question, id, question.options);
    return { nodes: labels, read: () => (ticked().length ? ticked().map((index) => question.options[index]) : null) };
  }

  /** Its thumb shows once it is set. The track takes the pointer, since a phone's own slider follows only its thumb. */
  function slider({ low, high, labels }, id) {
    const input = element("input", { type: "range", min: 0, max: STEPS, value: STEPS / 2, className: "unset" });
    input.setAttribute("aria-labelledby", id);
    input.setAttribute("aria-valuetext", labels.join(" – "));
    input.oninput = () => {
      input.className = "";
      input.removeAttribute("aria-valuetext");
    };
    const set = (step) => {
      input.value = step;
      input.dispatchEvent(new Event("input", { bubbles: true }));
    };
    input.onkeydown = (event) => {
      if (event.key !== " ") return;
      event.preventDefault();
      set(input.value);
    };

    const track = element("div", { className: "synth-track" }, input);
    let grab = null;
    const follow = (event) => {
      if (input.matches(":disabled")) return;
      const { left, width, height } = input.getBoundingClientRect();
      const thumb = height / 2;
      set(Math.round((STEPS * (event.clientX - left - thumb / 2)) / (width - thumb)));
      input.focus({ preventScroll: true });
    };
    track.onmousedown = (event) => event.preventDefault();
    track.onpointerdown = (event) => {
      if (event.button) return;
      grab = { x: event.clientX, dragging: event.pointerType === "mouse" };
      track.setPointerCapture(event.pointerId);
      if (grab.dragging) follow(event);
    };
    track.onpointermove = (event) => {
      if (grab && (grab.dragging ||= Math.abs(event.clientX - grab.x) > DRAG)) follow(event);
    };
    track.onpointerup = (event) => grab && follow(event);
    track.onlostpointercapture = () => (grab = null);

    const value = () => Math.min(Math.max(Number((low + ((high - low) * input.value) / STEPS).toPrecision(12)), low), high);
    return { nodes: [track, ends(labels)], read: () => (input.className ? null : value()) };
  }

  /** A text field, since a browser's number field drops a decimal comma or full-width digits in silence. */
  function number({ low, high, whole }, id) {
    const [least, most] = [low ?? -Infinity, high ?? Infinity];
    const inputMode = least < 0 ? "text" : whole ? "numeric" : "decimal";
    const input = element("input", { type: "text", inputMode, maxLength: 15, autocomplete: "off", className: "number" });
    input.setAttribute("aria-labelledby", id);
    function read() {
      const typed = input.value.normalize("NFKC").trim().replace("−", "-");
      if (!typed) return null;
      // 1,000 and 1.000 are a thousand to some and one to others.
      if (!/^[-+]?\d*[.,]?\d+$/.test(typed) || /^[-+]?[1-9]\d{0,2}[.,]\d{3}$/.test(typed)) return undefined;
      const value = Number(typed.replace(",", "."));
      return value >= least && value <= most && !(whole && value % 1) ? value : undefined;
    }
    const range = low != null && high != null ? `${low} – ${high}` : low != null ? `≥ ${low}` : high != null ? `≤ ${high}` : "";
    return { nodes: [input, element("span", { className: "synth-range" }, range)], read };
  }

  function text({ lines }, id) {
    const input = lines > 1 ? element("textarea", { rows: lines }) : element("input", { type: "text", autocomplete: "off" });
    input.maxLength = MAX_TEXT;
    input.setAttribute("aria-labelledby", id);
    return { nodes: [input], read: () => input.value.replace(/[\0-\x08\x0b-\x1f]|\p{Surrogate}/gu, " ").trim() || null };
  }

  const WIDGETS = { scale, slider, choice, multiple, number, text };

  /** One question. `check` says under it what is wrong with its answer, and returns whether all is well. */
  function field(question, words) {
    const id = `synth-question-${++made}`;
    const { nodes, read } = WIDGETS[question.type](question, id);
    const problem = element("p", { className: "synth-problem", id: `${id}-problem` });
    problem.setAttribute("role", "alert");
    // The server makes `html` from the Markdown of `text`.
    const legend = element("legend", question.html ? { id, innerHTML: question.html } : { id, textContent: question.text });
    const node = element("fieldset", { className: "synth-question", name: question.name }, legend, ...nodes, problem);
    node.setAttribute("aria-describedby", problem.id);
    node.oninput = () => (problem.textContent = "");
    function check() {
      const wrong = read() === undefined;
      const missing = read() === null && question.required;
      problem.textContent = wrong ? (question.whole ? words.whole_number_label : words.number_label) : missing ? words.required_label : "";
      return !wrong && !missing;
    }
    return { node, read, check };
  }

  /** A page of `questions`. `words` has `required_label`, `number_label` and `whole_number_label`. */
  function form(questions, words) {
    const fields = questions.map((question) => field(question, words));
    return {
      node: element("fieldset", { className: "synth-questions" }, ...fields.map(({ node }) => node)),
      /** The answers by name. If one is missing or wrong: null, with that said and the focus on it. */
      answers() {
        const [faulty] = fields.filter(({ check }) => !check());
        if (!faulty) return Object.fromEntries(questions.map(({ name }, index) => [name, fields[index].read()]));
        faulty.node.querySelector("input, textarea").focus({ preventScroll: true });
        faulty.node.scrollIntoView({ block: "center" });
        return null;
      },
    };
  }

  return { form };
})();

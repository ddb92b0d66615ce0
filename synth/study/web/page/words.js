/* The study as the server describes it, and its words. The server has turned each `_text` word into HTML. */
import { request } from "./session.js";

const { element } = synthCore;

export const study = await request("study");

/** A word, with its {fields} filled in. */
export const say = (name, fields = {}) => study.words[name].replace(/\{(\w+)\}/g, (_, field) => fields[field]);

/** HTML that the server has made from Markdown. Nothing from a participant may go in here. */
export const prose = (html) => element("div", { className: "prose", innerHTML: html });

/** A `_text` word as paragraphs. */
export const text = (name, fields) => prose(say(name, fields));

// Small controls that several pages use.
import { h } from "./dom.js";
import { icon } from "./icons.js";
import { withControls } from "./wording.js";

export const button = (text, onclick, { symbol, ...attributes } = {}) =>
  h("button", { type: "button", class: "button", onclick, ...attributes }, symbol && icon(symbol), text);

export const iconButton = (symbol, label, onclick, attributes = {}) =>
  button("", onclick, { symbol, class: "button quiet square", title: label, "aria-label": label, ...attributes });

// `options` are pairs of a value and its text.
export const select = (options, value, onchange, attributes = {}) =>
  h("select", { value: value ?? "", onchange: ({ target }) => onchange(target.value), ...attributes },
    options.map(([own, text]) => h("option", { value: own }, text)));

export const segments = (label, options, value, choose) =>
  h("div", { class: "segments", role: "group", "aria-label": label }, options.map(([own, text, symbol]) =>
    button(text, () => choose(own), { symbol, class: null, "aria-pressed": own === value, "data-key": `${label}-${own}` })));

export const checkbox = (text, checked, onchange, attributes = {}) =>
  h("label", { class: "check" },
    h("input", { type: "checkbox", checked, onchange: ({ target }) => onchange(target.checked), ...attributes }), text);

export const field = (text, control, note) =>
  h("label", { class: "field" }, h("span", {}, text), control, note && h("small", {}, note));

export const badge = (text, kind = "") => h("span", { class: `badge ${kind}` }, text);

export const figure = (value, unit, caption, attributes = {}) =>
  h("div", { class: "figure", ...attributes }, h("b", {}, value, unit && h("small", {}, unit)), h("span", {}, caption));

export const warningList = (texts) => texts.length > 0 && h("ul", { class: "warnings" }, texts.map((text) => h("li", {}, withControls(text))));

export const facts = (rows) =>
  h("dl", { class: "facts" }, rows.filter(Boolean).map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]));

export const spinner = () => h("i", { class: "spinner", "aria-hidden": true });

export const pickFiles = (attributes, take) => h("input", {
  type: "file", hidden: true, ...attributes,
  onchange: ({ target }) => {
    const files = [...target.files];
    target.value = "";
    if (files.length) return take(files);
  },
});

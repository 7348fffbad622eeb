// The list of what a person changed in the mask, with a way back.
import { button } from "../controls.js";
import { h } from "../dom.js";
import { ask } from "../notices.js";
import { count, number } from "../wording.js";

export const maskChange = ({ added_ml: added, removed_ml: removed }) => `+${number(added, 2)} and −${number(removed, 2)} mL`;

export function correctionsSection(editor, lines) {
  const { strokes, scores } = editor.edits;
  const discard = async () => {
    const text = h("p", {}, `${count(strokes.length, "stroke")}${Object.keys(scores).length ? " and your scores" : ""} will be removed.`);
    if (await ask("Discard your corrections?", text, "Discard", "danger")) await editor.change({ strokes: [], scores: {} });
  };
  return (lines.length > 0 || strokes.length > 0) && h("section", { class: "corrections" },
    h("header", {}, h("h2", {}, "Your corrections"), button("Discard", discard, { class: "button quiet small" })),
    h("ul", {}, (lines.length ? lines : ["The strokes change nothing so far."]).map((line) => h("li", {}, line))));
}

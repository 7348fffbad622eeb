// The appendix's measurements and signs.
import { badge, facts, figure, segments, warningList } from "../controls.js";
import { fill, h } from "../dom.js";
import { amount, number } from "../wording.js";
import { correctionsSection, maskChange } from "./corrections.js";
import { pointsSection, pointsTool } from "./points.js";
import { riskSection } from "./risk.js";

const CENTRELINE = "#38d6ff", CLOSE_UP_MM = 120, ABDOMEN_MM = 300;

export function appendixJob(editor, viewer, tools) {
  const head = h("div"), outline = h("div"), signs = h("div"), tabs = h("section", { class: "tabs" }), risk = riskSection(editor);
  const pages = { outline, signs, risk: risk.element };
  let page = "outline", wasFound = Boolean(editor.state.focus_mm);
  tools.add("points", pointsTool(editor, viewer));
  tools.setWindow("Soft tissue");
  tools.choose(wasFound ? "move" : "points");
  viewer.layers.unshift((marks) => viewer.showsMask && editor.state.result?.centreline && marks.line(editor.state.result.centreline, CENTRELINE));
  editor.addEventListener("repainted", () => {
    const { focus_mm: focus } = editor.state;
    if (focus && !wasFound) viewer.closeUp(focus, CLOSE_UP_MM);
    wasFound = Boolean(focus);
  });

  function headline(result) {
    if (!result) {
      const done = editor.edits.points_mm.length;
      return h("section", {}, h("h2", {}, "Trace the appendix"), h("ol", { class: "steps" },
        ["Click its base, in any plane.", "Click its tip.", "Check the outline, and correct it with more points or the brush."]
          .map((text, n) => h("li", { class: n < done ? "done" : n === done ? "now" : "" }, text))),
      h("p", { class: "muted" }, "To find it, scroll through the slices, Ctrl+scroll to zoom and right-drag to pan. The button in a view's corner enlarges it."));
    }
    if (result.status === "not_found") return h("section", {}, h("h1", { id: "width" }, "Not found"), warningList(result.warnings));
    const width = figure(number(result.width_mm), `± ${number(result.width_uncertainty_mm)} mm`, ["Width ", result.status === "cut_off" && badge("Cut off", "caution")], { id: "width" });
    return [
      h("section", { class: "figures" },
        h("button", { type: "button", class: "jump", title: "Go to the widest place", onclick: () => viewer.goTo(result.widest_point_mm) }, width),
        figure(number(result.length_mm, 0), "mm", "Length"), figure(number(result.volume_ml), "mL", "Volume")),
      result.warnings.length > 0 && h("section", {}, warningList(result.warnings)),
    ];
  }

  function signRow([name, title]) {
    const sign = editor.state.result.signs[name], isMeasured = editor.state.measured.includes(name);
    const automatic = !isMeasured ? "–" : sign.point_mm ? "Found" : "None found";
    return h("div", { class: "row spread sign" },
      sign.point_mm ? h("button", { type: "button", class: "link", onclick: () => viewer.goTo(sign.point_mm) }, title) : h("span", {}, title),
      segments(title, [[null, automatic], [true, "Yes"], [false, "No"]], editor.edits.signs[name] ?? null, (answer) => editor.changeEntry("signs", name, answer)));
  }

  function render() {
    const { result, sign_titles: titles } = editor.state, isFound = Boolean(result?.centreline), changes = result?.corrections;
    fill(head, headline(result));
    fill(tabs, segments("Panel", [["outline", "Outline"], ["signs", "Signs"], ["risk", "Risk"]], page, (name) => ((page = name), render()))).hidden = !isFound;
    for (const [name, element] of Object.entries(pages)) element.hidden = name !== (isFound ? page : "outline");
    fill(outline,
      pointsSection(editor, viewer),
      correctionsSection(editor, changes ? [`Mask: ${maskChange(changes.mask)}`, `Width of the trace alone: ${amount(changes.traced_width_mm, "mm")}`] : []),
      isFound && h("section", {}, h("h2", {}, "Measurements"), facts([
        ["Surrounding fat", result.surrounding_fat_hu === null ? "too little to measure" : amount(result.surrounding_fat_hu, "HU", 0)],
        ["Fluid in the lumen", result.fluid ? `${amount(result.fluid.short_axis_mm, "mm")} across, ${amount(result.fluid.mean_hu, "HU", 0)}` : "none found"],
      ]), h("p", { class: "muted" }, "Cavum measures the tube that you clicked. Check that it is the appendix, and all of it.")));
    fill(signs, isFound && h("section", {}, h("p", { class: "muted" }, "Confirm or overrule the three that are measured. The others are yours to assess."),
      Object.entries(titles).map(signRow)));
    risk.render();
  }

  return {
    panel: [head, tabs, ...Object.values(pages)],
    render,
    fieldMm: wasFound ? CLOSE_UP_MM : ABDOMEN_MM,
    files: [["files/appendix.nii.gz", "Mask", "NIfTI, on the scan's grid"]],
  };
}

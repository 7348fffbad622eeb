// The scorecard, and the figures of the region that is chosen in it.
import { button, facts, figure, segments, warningList } from "../controls.js";
import { fill, h } from "../dom.js";
import { icon } from "../icons.js";
import { amount, capital, number, regionTitle, span, words } from "../wording.js";
import { correctionsSection, maskChange } from "./corrections.js";

const SIDES = ["right", "left"], COMPLEX = "ostiomeatal_complex";

export function sinusJob(editor, viewer, tools) {
  const panel = h("div");
  const labelOf = (name) => Number(Object.entries(editor.state.labels).find(([, own]) => own === name)?.[0]);
  const changes = () => editor.state.result.corrections ?? { masks: {}, scores: {} };
  const pathOf = (name) => editor.state.result.drainage[name.replace(COMPLEX, "maxillary")];
  let chosen = null;
  tools.setWindow("Sinus");
  tools.brush.sparesBone = true;
  viewer.layers.push((marks) => {
    const path = chosen?.startsWith(COMPLEX) && viewer.showsMask && pathOf(chosen);
    if (path?.path_mm?.length) marks.line(path.path_mm, editor.state.patency_colours[path.patency]);
  });

  function choose(name) {
    chosen = name;
    tools.brush.label = labelOf(name) || tools.brush.label;
    const { centre_mm: centre } = editor.state.result.regions[name];
    if (centre) viewer.goTo(centre);
    render();
    tools.render();
    viewer.draw();
  }

  function cell(name) {
    const region = editor.state.result.regions[name], { masks, scores } = changes(), share = region.opacification_pct;
    const isComplex = name.startsWith(COMPLEX) && region.lund_mackay !== null;
    const text = isComplex ? (region.lund_mackay ? "blocked" : "open") : share === null ? words(region.status) : `${number(share)}%`;
    return h("td", {}, h("button", {
      type: "button", "data-key": name, "aria-pressed": name === chosen, title: regionTitle(name),
      onclick: (event) => (event.stopPropagation(), choose(name)),
    },
    h("b", { class: `score s${region.lund_mackay}` }, region.lund_mackay ?? "?"),
    h("span", {}, text, region.status === "cut_off" && h("small", {}, "cut off")),
    (name in masks || name in scores) && h("i", { title: "Changed by you" }, icon("pencil"))));
  }

  function details(name) {
    const region = editor.state.result.regions[name], isComplex = name.startsWith(COMPLEX), path = pathOf(name);
    const { measured } = changes().scores[name] ?? { measured: region.lund_mackay };
    const scores = [[null, `Automatic (${measured ?? "?"})`], ...(isComplex ? [[0, "0 open"], [2, "2 blocked"]] : [[0, "0"], [1, "1"], [2, "2"]])];
    return h("section", { id: "region" },
      h("header", {}, h("h2", {}, regionTitle(name)), !isComplex && button("Repaint", () => {
        tools.brush.label = labelOf(name);
        tools.choose("paint");
      }, { symbol: "brush", class: "button quiet small" })),
      h("div", { class: "row spread" }, h("span", { class: "muted" }, "Score"),
        segments("Score", scores, editor.edits.scores[name] ?? null, (score) => editor.changeEntry("scores", name, score))),
      facts([
        region.volume_ml !== null && ["Cavity", amount(region.volume_ml, "mL")],
        region.volume_ml !== null && ["Air", amount(region.air_volume_ml, "mL")],
        !isComplex && ["Kennedy grade", region.kennedy ?? "–"],
        region.thickest_lining_mm !== null && ["Thickest mucosa", amount(region.thickest_lining_mm, "mm", 0)],
        path && ["Drainage, as measured", words(path.patency)],
      ]));
  }

  function nose({ septal_deviation: septum, concha_bullosa: conchae, airway }) {
    const bothSides = (text) => SIDES.map((side) => `${side} ${text(side)}`).join(", ");
    const air = ({ status, volume_ml: volume }) => (volume === null ? words(status) : amount(volume, "mL") + (status === "cut_off" ? " (cut off)" : ""));
    return h("section", {}, h("h2", {}, "Nose"), facts([
      ["Septal deviation", !septum ? "not measurable" : septum.deviation_mm < 1 ? "under 1 mm" : `${amount(septum.deviation_mm, "mm", 0)} to the ${septum.side}`],
      ["Concha bullosa", bothSides((side) => (!conchae[side] ? "not assessed" : conchae[side].present ? amount(conchae[side].volume_ml, "mL") : "none found"))],
      ["Nasal air", bothSides((side) => air(airway[`nasal_cavity_${side}`]))],
    ]));
  }

  function render() {
    const { result, colours } = editor.state, { masks, scores } = changes();
    const kinds = Object.keys(result.regions).filter((name) => name.endsWith("_right")).map((name) => name.replace("_right", ""));
    fill(panel,
      h("section", { class: "figures" },
        figure(span(result.lund_mackay_total), "/ 24", "Lund-Mackay", { id: "total" }),
        figure(span(result.kennedy_total), "/ 50", "Kennedy"),
        figure(number(result.opacification_pct, 0), "%", "Opacified")),
      h("table", { class: "scorecard" },
        h("thead", {}, h("tr", {}, h("th"), SIDES.map((side) => h("th", {}, capital(side))))),
        h("tbody", {}, kinds.map((kind) => h("tr", { onclick: () => choose(`${kind}_${chosen === `${kind}_right` ? "left" : "right"}`) },
          h("th", {}, h("i", { class: "key", style: { background: colours[labelOf(`${kind}_right`) - 1] ?? "transparent" } }), regionTitle(kind)),
          SIDES.map((side) => cell(`${kind}_${side}`)))))),
      chosen ? details(chosen) : h("section", { class: "muted" }, "Click a region to see it in the scan, overrule its score or repaint it. ",
        h("i", { class: "key", style: { background: colours.at(-1) } }), "marks what is opacified."),
      result.warnings.length > 0 && h("section", {}, warningList(result.warnings)),
      correctionsSection(editor, [
        ...Object.entries(scores).map(([name, { measured, reader }]) => `${regionTitle(name)}: score ${reader}, measured ${measured ?? "?"}`),
        ...Object.entries(masks).map(([name, change]) => `${regionTitle(name)}: ${maskChange(change)}`),
      ]),
      nose(result));
  }

  return { panel, render, fieldMm: 125, files: [["files/sinuses.nii.gz", "Mask", "The ten cavities as NIfTI, on the scan's grid"]] };
}

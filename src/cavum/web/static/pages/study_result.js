// The headline of a study's result.json. The report has the rest.
import { badge, facts, warningList } from "../controls.js";
import { h } from "../dom.js";
import { capital, count, number, withControls } from "../wording.js";

const FIGURES = { roc: "ROC curves", calibration: "Calibration", nomogram: "Nomogram", decision_curve: "Decision curves" };
const MOST_NAMED = 20;

export function studyResult(path, result) {
  const { outcome, models, cohorts } = result;
  const limits = (model) => model.cohorts.test?.auc_limits?.map((value) => number(value, 2)).join(" to ");
  const row = ([name, model]) => h("tr", {},
    h("td", {}, name === "ct" ? "CT signs" : capital(name), " ", name === result.final_model && badge("Final")),
    h("td", {}, h("b", {}, number(model.auc_test, 2)), limits(model) && h("span", { class: "muted" }, ` (${limits(model)})`)),
    h("td", {}, h("b", {}, number(model.auc_cv, 2))),
    h("td", { class: "muted" }, number(model.auc_train, 2)),
    h("td", { class: "wraps" }, model.features.length > MOST_NAMED ? count(model.features.length, "column") : model.features.join(", ") || "none"));
  const heldOut = Object.entries(result.held_out), leftOut = Object.entries(result.rows_left_out);
  return [
    h("div", {}, h("h1", {}, `Predicting that ${outcome.column} is ${outcome.event}`),
      h("p", { class: "muted" }, `Against ${outcome.non_event}. `,
        Object.entries(cohorts).map(([name, { cases, events }]) => `${capital(name)}: ${count(cases, "case")}, ${count(events, "event")}. `),
        leftOut.map(([reason, rows]) => `Left out (${reason}): ${count(rows, "row")}. `))),
    h("section", { class: "card" }, h("table", { class: "list", id: "models" },
      h("thead", {}, h("tr", {}, ["Model", "Test AUC (95% CI)", "Cross-validated AUC", "Training AUC (optimistic)", "Predictors"].map((text) => h("th", {}, text)))),
      h("tbody", {}, Object.entries(models).map(row)))),
    h("div", { class: "split halves" }, h("div", { class: "stack plots" }, Object.entries(FIGURES).filter(([name]) => result.files.includes(`figures/${name}.png`)).map(([name, title]) =>
      // The query makes a second run's figures load anew.
      h("figure", {}, h("figcaption", {}, title), h("img", { src: `api/${path}/files/figures/${name}.png?inline=true&at=${Date.now()}`, alt: title })))),
    h("div", { class: "stack" },
      result.warnings.length > 0 && [h("h2", {}, "Before you quote this"), warningList(result.warnings)],
      heldOut.length > 0 && h("details", {}, h("summary", {}, `${count(heldOut.length, "column")} held out`), facts(heldOut)),
      result.notes.length > 0 && h("details", {}, h("summary", {}, "Notes"), result.notes.map((note) => h("p", {}, withControls(note)))))),
  ];
}

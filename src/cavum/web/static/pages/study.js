// A study: its result if it has been run, and otherwise the form that runs it.
import { badge, button } from "../controls.js";
import { show, showProgress } from "../frame.js";
import { deleteButton, downloadButton, reportLink, titleField } from "../records.js";
import { get, send } from "../server.js";
import { studyForm } from "./study_form.js";
import { studyResult } from "./study_result.js";

const FILES = [
  ["files/report.html", "Report", "Tables, figures, a risk calculator and a methods paragraph"],
  ["files/tables.xlsx", "Tables", "An Excel workbook"],
  ["files/model.json", "Risk model", "For new patients"],
  ["archive", "Everything", "A zip, with each figure as SVG and PNG"],
];

export async function studyPage(id, signal) {
  const path = `studies/${id}`;
  let study = await showProgress("Reading the table", get(path, signal));
  const heading = [titleField(path, study.title), badge("Study")], form = studyForm(study, run);
  const display = (content, ...actions) => show("document", content, { heading, actions: [actions, deleteButton(path, study.title)] });
  const showForm = () => display(form, study.result && button("Back to the result", showResult));
  const showResult = () => display(studyResult(path, study.result), button("Change the settings", showForm), downloadButton(path, FILES), reportLink(path));

  async function run(choices) {
    try {
      study = await showProgress("Fitting and cross-validating the models", send("POST", `${path}/run`, choices, signal));
      showResult();
    } catch (error) {
      if (!signal.aborted) showForm();
      throw error;
    }
  }
  (study.result ? showResult : showForm)();
}

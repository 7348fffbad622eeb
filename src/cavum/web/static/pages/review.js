// A case: the scan with its tools, and the job's panel beside it.
import { badge, button } from "../controls.js";
import { fill, h } from "../dom.js";
import { show, showFailure, showProgress } from "../frame.js";
import { deleteButton, downloadButton, reportLink, titleField } from "../records.js";
import { appendixJob } from "../review/appendix.js";
import { Editor } from "../review/editor.js";
import { sinusJob } from "../review/sinus.js";
import { Tools } from "../review/tools.js";
import { get } from "../server.js";
import { Viewer } from "../viewer/viewer.js";
import { JOB_TITLES } from "../wording.js";

const JOBS = { sinus: sinusJob, appendix: appendixJob };

export async function reviewPage(id, signal) {
  const path = `cases/${id}`, toSeries = (text, kind) => h("a", { class: kind, href: `#/series/${id}`, title: "Choose another series or job" }, text);
  let state;
  try {
    state = await showProgress("Opening", get(`${path}/review`, signal), id);
  } catch (error) {
    if (signal.aborted) return;
    return showFailure(error.message, h("a", { class: "button", href: "#/" }, "All cases"), toSeries("Choose the series", "button"));
  }
  const editor = new Editor(path, state, signal), viewer = new Viewer(path, signal), tools = new Tools(editor, viewer, signal);
  const job = JOBS[state.job](editor, viewer, tools);
  const status = h("span", { id: "status", class: "muted", role: "status" }), outputs = h("div", { class: "row" });
  const panel = h("aside", { class: "panel" }, job.panel);
  const files = [
    ["files/report.html", "Report", "One page that opens in any browser, offline"],
    ...job.files,
    ["files/result.json", "Measurements", "Every figure and every correction, as JSON"],
    ["archive", "All results", "A zip of these, with the mask for 3D Slicer and the other files"],
    state.is_dicom && ["dicom", "For the PACS", "DICOM SEG and SR in a zip. They name the patient, as the scan does"],
  ];

  function render() {
    status.textContent = editor.busy ? "Measuring…" : "Saved";
    panel.setAttribute("aria-busy", editor.busy);
    fill(outputs, editor.state.result && !editor.busy
      ? [downloadButton(path, files), reportLink(path)]
      : [button("Download", null, { symbol: "download", disabled: true }), button("Open report", null, { symbol: "report", class: "button primary", disabled: true })]);
    job.render();
    tools.render();
    viewer.draw();
  }
  editor.addEventListener("change", render);
  editor.addEventListener("repainted", () => viewer.refresh());

  show("review", [h("section", { class: "bench" }, tools.element, viewer.element), panel], {
    heading: [titleField(path, state.title), badge(JOB_TITLES[state.job]), state.simulated && badge("Simulated", "caution"), toSeries(state.series, "series")],
    actions: [status, outputs, deleteButton(path, state.title)],
  });
  render();
  await viewer.open(state.colours, state.focus_mm, job.fieldMm);
}

// Choosing the cases whose masks go into a data set.
import { badge, checkbox, segments } from "../controls.js";
import { fill, h } from "../dom.js";
import { ask, whileDoing } from "../notices.js";
import { download } from "../server.js";
import { JOB_TITLES, count } from "../wording.js";

export async function exportDataset(cases) {
  const labelled = cases.filter((one) => one.has_mask), content = h("div", { class: "stack" });
  const jobs = Object.entries(JOB_TITLES).filter(([job]) => labelled.some((one) => one.job === job));
  let chosen;
  const list = (job) => {
    const own = labelled.filter((one) => one.job === job);
    chosen = new Set(own.filter((one) => one.corrected).map((one) => one.id));
    fill(content,
      h("p", {}, "The scans and their masks, in a folder that ", h("code", {}, "cavum train"), " reads. Files are named by id. " +
        "Corrected cases are ticked; tick others only if you have checked their masks."),
      segments("Kind", jobs, job, list),
      h("div", { class: "ticks" }, own.map((one) => checkbox([one.title, one.corrected && badge("Corrected", "reader")],
        chosen.has(one.id), (on) => (on ? chosen.add(one.id) : chosen.delete(one.id))))));
  };
  list(jobs[0][0]);
  if (!(await ask("Export masks for training", content, "Export"))) return;
  if (!chosen.size) throw new Error("No case was ticked, so nothing was exported.");
  const query = new URLSearchParams([...chosen].map((id) => ["case", id]));
  await whileDoing(`Exporting ${count(chosen.size, "case")}…`, download(`dataset?${query}`));
}

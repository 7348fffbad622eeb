// Where files are dropped or chosen, and their progress is shown.
import { button, pickFiles, spinner } from "../controls.js";
import { fill, h } from "../dom.js";
import { icon } from "../icons.js";
import { dismiss, whileDoing } from "../notices.js";
import { send } from "../server.js";
import { chosenEntries, droppedEntries, upload } from "../upload.js";
import { count, size } from "../wording.js";

export function dropZone(limits, signal, compact) {
  let busy = false;
  const zone = h("section", {
    class: `drop ${compact ? "compact" : ""}`,
    ondragover: () => zone.classList.add("over"),
    ondragleave: () => zone.classList.remove("over"),
    ondrop: ({ dataTransfer }) => busy || take(droppedEntries(dataTransfer, limits.files)),
  });
  const files = pickFiles({ multiple: true, id: "pick-files" }, (chosen) => take(chosenEntries(chosen)));
  const folder = pickFiles({ webkitdirectory: true, id: "pick-folder" }, (chosen) => take(chosenEntries(chosen)));

  async function take(entries) {
    const cancel = new AbortController(), bar = h("progress"), title = h("h1", { role: "status" }, "Copying the files…");
    const note = h("p", { class: "muted" }, "\u00a0"), stop = button("Cancel", () => cancel.abort());
    const report = (sent, total) => {
      note.textContent = `${size(sent)} of ${size(total)}`;
      Object.assign(bar, { max: total || 1, value: sent });
      if (sent === total) [title.textContent, stop.disabled] = ["Reading the files…", true];
    };
    busy = true;
    dismiss();
    fill(zone, spinner(), title, bar, note, stop).classList.remove("over");
    try {
      const address = await upload(await entries, report, cancel.signal);
      if (!signal.aborted) location.hash = address;
    } finally {
      invite();
    }
  }

  async function sample() {
    location.hash = `#/case/${(await whileDoing("Measuring the sample head…", send("POST", "cases/sample", null, signal))).id}`;
  }

  function invite() {
    busy = false;
    return fill(zone, files, folder, icon("upload"),
      h("h1", {}, "Drop a CT scan or a spreadsheet"),
      h("p", {}, "A DICOM folder, a zip or a NIfTI file of the sinuses or the appendix. For a study, a CSV or Excel table."),
      h("div", { class: "row" },
        button("Choose a folder", () => folder.click(), { class: "button primary" }),
        button("Choose files", () => files.click()),
        button("Try the sample head", sample, { class: "button quiet" })),
      h("small", { class: "muted" }, `One patient at a time, up to ${size(limits.bytes)} and ${count(limits.files, "file")}.`));
  }
  return invite();
}

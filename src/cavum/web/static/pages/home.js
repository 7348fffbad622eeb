// The drop zone, and the list of cases and studies.
import { badge, button } from "../controls.js";
import { fill, h } from "../dom.js";
import { show } from "../frame.js";
import { deleteButton } from "../records.js";
import { get } from "../server.js";
import { JOB_TITLES, date } from "../wording.js";
import { exportDataset } from "./dataset.js";
import { dropZone } from "./drop_zone.js";

export async function homePage(_, signal) {
  const { cases, studies, limits, folder, version } = await get("workspace", signal);
  const again = () => signal.aborted || homePage(_, signal), body = h("tbody");
  const row = (item, kind, page, path) => h("tr", {},
    h("td", { class: "name" }, h("a", { href: `#/${page}/${item.id}` }, item.title)),
    h("td", {}, kind),
    h("td", {}, item.summary || h("span", { class: "muted" }, "Not run yet"), " ", item.corrected && badge("Corrected", "reader")),
    h("td", { class: "muted" }, date(item.created)),
    h("td", { class: "muted id" }, item.id),
    h("td", { class: "end" }, deleteButton(`${path}/${item.id}`, item.title, again)));
  const rows = [
    ...cases.map((one) => [one, row(one, JOB_TITLES[one.job] ?? "Scan", one.job ? "case" : "series", "cases")]),
    ...studies.map((one) => [one, row(one, "Study", "study", "studies")]),
  ].sort(([a], [b]) => b.created.localeCompare(a.created));
  const filter = (text) => fill(body, rows.filter(([{ title, id }]) => `${title} ${id}`.toLowerCase().includes(text)).map(([, tr]) => tr));
  filter("");

  show("document", [
    dropZone(limits, signal, rows.length > 0),
    rows.length > 0 && h("section", { class: "card" },
      h("header", {}, h("h2", {}, "Your work"),
        h("input", { type: "search", placeholder: "Search", "aria-label": "Search", oninput: ({ target }) => filter(target.value.toLowerCase()) }),
        button("Export masks for training", () => exportDataset(cases), { symbol: "download", disabled: !cases.some((one) => one.has_mask) })),
      h("table", { class: "list" },
        h("thead", {}, h("tr", {}, ["Title", "Kind", "Result", "Added", "Id", ""].map((text) => h("th", {}, text)))), body)),
    h("footer", { class: "muted" }, `Cavum ${version} is research software, not a medical device. Everything stays on this computer, in ${folder}.`),
  ]);
}

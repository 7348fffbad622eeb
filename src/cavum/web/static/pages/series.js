// Choosing a case's series and what to look for in it.
import { badge, button, spinner, warningList } from "../controls.js";
import { fill, h } from "../dom.js";
import { show, showProgress } from "../frame.js";
import { ask } from "../notices.js";
import { deleteButton, titleField } from "../records.js";
import { get, send } from "../server.js";
import { JOB_TITLES, capital, count, withControls } from "../wording.js";

const JOB_NOTES = { sinus: "Outlines and the Lund-Mackay score, found automatically", appendix: "Width, signs and risk, from a click on its base and its tip" };

export async function seriesPage(id, signal) {
  const path = `cases/${id}`, saved = await get(path, signal), { inventory } = saved;
  const list = h("div", { class: "options" }), jobs = h("div", { class: "options jobs" }), preview = h("div", { class: "preview" });
  const go = button("Start", start, { class: "button primary large" }), notes = h("div");
  const suggestion = () => (job === "sinus" ? inventory.chosen_for_sinus : inventory.chosen);
  let { job, series: picked } = saved, previewed;
  const series = () => picked ?? suggestion().series;

  const option = (group, checked, disabled, choose, ...content) => h("label", { class: "option" },
    h("input", { type: "radio", name: group, checked, disabled, "data-key": checked || !disabled ? content[0].textContent : null, onchange: () => (choose(), render()) }),
    h("span", {}, content));

  function describe(one) {
    if (one.unusable || one.not_hu) return one.unusable ? `Not a scan: it is ${one.unusable}` : `Cannot be measured: ${one.not_hu}`;
    const { size, spacing_mm: spacing } = one.grid;
    return [count(one.images, "slice"), `${+(one.slice_mm ?? spacing[2]).toFixed(2)} mm`, `${size[0]} × ${size[1]}`, one.kernel].filter(Boolean).join(" · ");
  }

  function render() {
    const current = inventory.series.find((one) => one.id === series());
    fill(jobs, Object.entries(JOB_TITLES).map(([name, title]) =>
      option("job", name === job, false, () => (job = name), h("b", {}, title), h("small", {}, JOB_NOTES[name]))));
    fill(list, inventory.series.map((one) => option("series", one === current, Boolean(one.unusable || one.not_hu), () => (picked = one.id),
      h("b", {}, `${one.id}. ${one.description || "No description"}`),
      inventory.series.length > 1 && one.id === suggestion().series && h("span", { title: `${capital(suggestion().reason)}.` }, badge("Suggested")),
      h("small", {}, describe(one)))));
    fill(notes, warningList([...inventory.warnings, ...current.warnings]));
    go.disabled = !job || Boolean(current.not_hu);
    if (previewed !== current.id) showPreview((previewed = current.id));
  }

  async function showPreview(wanted) {
    fill(preview, spinner());
    const content = await get(`${path}/preview?series=${encodeURIComponent(wanted)}`, signal).then(
      (pictures) => Object.entries(pictures).map(([plane, src]) => h("img", { src, alt: `The middle ${plane} slice` })),
      (error) => h("p", {}, withControls(error.message)));
    if (wanted === previewed) fill(preview, content);
  }

  async function start() {
    const losesEdits = saved.has_edits && (job !== saved.job || series() !== saved.series);
    const warning = h("p", {}, "This case's points and corrections belong to the earlier choice, and will be dropped.");
    if (losesEdits && !(await ask("Start again?", warning, "Start again", "danger"))) return;
    try {
      await showProgress("Starting", send("POST", `${path}/start`, { job, series: series() }, signal), id);
      location.hash = `#/case/${id}`;
    } catch (error) {
      if (!signal.aborted) display();
      throw error;
    }
  }

  const bar = { heading: titleField(path, saved.title), actions: deleteButton(path, saved.title) };
  const display = () => show("document", h("div", { class: "split" },
    h("div", { class: "stack" }, h("h2", {}, "What do you want to measure?"), jobs, h("h2", {}, "In which series?"), list, notes, h("div", { class: "sticky" }, go)),
    preview), bar);
  render();
  display();
}

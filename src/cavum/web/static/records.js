// What can be done to a case and to a study alike. `path` is `cases/ID` or `studies/ID`.
import { button, iconButton } from "./controls.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";
import { ask, whileDoing } from "./notices.js";
import { download, send } from "./server.js";

export const titleField = (path, title) => h("input", {
  class: "title", value: title, maxlength: 300, "aria-label": "Title", title: "Click to rename", autocomplete: "off", spellcheck: "false",
  onchange: async ({ target }) => {
    if (target.value.trim()) await send("PUT", `${path}/title`, { title: target.value }).then(() => (title = target.value));
    target.value = title;
  },
});

export const deleteButton = (path, title, then = () => (location.hash = "#/")) =>
  iconButton("bin", `Delete ${title}`, async () => {
    const text = h("p", {}, h("b", {}, title), " is erased from this workspace, with its uploaded files, corrections and results. " +
      "This cannot be undone. The originals that you dropped are not touched.");
    if (!(await ask("Delete for good?", text, "Delete", "danger"))) return;
    await whileDoing("Deleting…", send("DELETE", path));
    await then();
  });

export const reportLink = (path) =>
  h("a", { class: "button primary", href: `api/${path}/files/report.html?inline=true`, target: "_blank" }, icon("report"), "Open report");

// Each of `files` is a path beneath `path`, a title and a note.
export const downloadButton = (path, files) => button("Download", () => {
  const choose = (name) => {
    document.querySelector("dialog").close();
    return whileDoing("Preparing the download…", download(`${path}/${name}`));
  };
  return ask("Download", h("div", { class: "choices" }, files.filter(Boolean).map(([name, title, note]) =>
    h("button", { type: "button", onclick: () => choose(name) }, icon("download"), h("span", {}, h("b", {}, title), h("small", {}, note))))));
}, { symbol: "download" });

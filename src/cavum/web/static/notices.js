// Messages over the page: errors, work in progress, and questions.
import { button, iconButton, spinner } from "./controls.js";
import { fill, h } from "./dom.js";
import { withControls } from "./wording.js";

const notices = document.getElementById("notices");

export const dismiss = () => notices.querySelector(".error")?.remove();

export function complain(message) {
  dismiss();
  notices.append(h("div", { class: "notice error", role: "alert" }, h("p", {}, withControls(message)), iconButton("close", "Dismiss", dismiss)));
}

export async function whileDoing(text, work) {
  const notice = notices.appendChild(h("div", { class: "notice" }, spinner(), h("p", {}, text)));
  dismiss();
  try {
    return await work;
  } finally {
    notice.remove();
  }
}

// Resolves to whether the person agreed. Without `agree` there is only a button to close.
export function ask(title, content, agree, kind = "primary") {
  const dialog = h("dialog", { "aria-label": title });
  fill(dialog, h("h2", {}, title), content, h("footer", {},
    button(agree ? "Cancel" : "Close", () => dialog.close()),
    agree && button(agree, () => dialog.close("yes"), { class: `button ${kind}` })));
  document.body.appendChild(dialog).showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => {
    dialog.remove();
    resolve(dialog.returnValue === "yes");
  }));
}

addEventListener("hashchange", () => {
  dismiss();
  document.querySelector("dialog")?.close();
});

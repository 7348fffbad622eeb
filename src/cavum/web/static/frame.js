// The bar at the top and the page beneath it.
import { spinner } from "./controls.js";
import { fill, h } from "./dom.js";
import { get } from "./server.js";
import { withControls } from "./wording.js";

const [page, heading, actions] = ["page", "heading", "actions"].map((id) => document.getElementById(id));
const POLL_MS = 400;

export function show(kind, content, bar = {}) {
  page.className = kind;
  fill(page, content).scrollTop = 0;
  fill(heading, bar.heading);
  fill(actions, bar.actions);
}

export function showFailure(message, ...remedies) {
  show("centred", h("section", { class: "card message" },
    h("h1", {}, "This cannot be shown"), h("p", { role: "alert" }, withControls(message)), h("div", { class: "row" }, remedies)));
}

// A page that says what is being done and for how long, until the work ends. A case's stage comes from the server.
export async function showProgress(text, work, caseId) {
  const stage = h("h1", { role: "status" }, `${text}…`), elapsed = h("p", { class: "muted" }, "\u00a0"), start = Date.now();
  show("centred", h("section", { class: "progress" }, spinner(), stage, elapsed));
  const timer = setInterval(async () => {
    elapsed.textContent = `${Math.round((Date.now() - start) / 1000)} s`;
    const now = caseId && stage.isConnected && (await get(`cases/${caseId}/stage`));
    if (now) stage.textContent = `${now}…`;
  }, POLL_MS);
  try {
    return await work;
  } finally {
    clearInterval(timer);
  }
}

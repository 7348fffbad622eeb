// Shows the page that the address names. A page gets its id and a signal that fires when the person leaves it.
import { h } from "./dom.js";
import { showFailure } from "./frame.js";
import { complain } from "./notices.js";
import { homePage } from "./pages/home.js";
import { reviewPage } from "./pages/review.js";
import { seriesPage } from "./pages/series.js";
import { studyPage } from "./pages/study.js";

const PAGES = { case: reviewPage, series: seriesPage, study: studyPage };
let leaving = new AbortController();

async function route() {
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving, [, name, id] = location.hash.match(/^#\/(case|series|study)\/([0-9a-f]+)$/) ?? [];
  try {
    await (PAGES[name] ?? homePage)(id, signal);
  } catch (error) {
    if (!signal.aborted) showFailure(error.message, h("a", { class: "button", href: "#/", onclick: () => name || route() }, "All cases"));
  }
}

addEventListener("hashchange", route);
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  if (event.reason.name !== "AbortError") complain(event.reason.message);
});
// A file dropped beside the drop zone would otherwise replace the app.
for (const name of ["dragover", "drop"]) addEventListener(name, (event) => event.preventDefault());
route();

// The points that the appendix is traced through: the tool that sets and drags them, and their list.
import { button, iconButton } from "../controls.js";
import { h } from "../dom.js";

const COLOURS = { B: "#5ee08a", T: "#ff7a90", between: "#ffffff" }, GRIP_PX = 10;
const HINTS = [
  "Scroll to the base of the appendix, where it leaves the caecum, and click in its middle.",
  "Now scroll to the tip of the appendix and click it.",
  "Where the trace strays, click in the appendix to add a point. Drag a point to move it.",
];
const distance = (a, b) => Math.hypot(...a.map((value, i) => value - b[i]));
const letter = (n, points) => (n === 0 ? "B" : n === points.length - 1 ? "T" : `${n}`);

// A third point goes where it makes the smallest detour.
function withPoint(points, point) {
  const detours = points.slice(1).map((next, n) => distance(points[n], point) + distance(point, next) - distance(points[n], next));
  return points.toSpliced(detours.length ? detours.indexOf(Math.min(...detours)) + 1 : points.length, 0, point);
}

export function pointsTool(editor, viewer) {
  let dragged = null;
  // They are hidden from the brush, whose work they would cover.
  viewer.layers.push((marks) => viewer.tool.hover || (dragged?.points ?? editor.edits.points_mm).forEach((point, n, points) =>
    marks.pin(point, letter(n, points), COLOURS[letter(n, points)] ?? COLOURS.between)));
  return {
    title: "Points",
    symbol: "pin",
    options: () => HINTS[Math.min(editor.edits.points_mm.length, 2)],
    press(point, pane) {
      const old = editor.edits.points_mm;
      const held = old.findIndex((own) => pane.shows(own) && distance(pane.toPixel(own), pane.toPixel(point)) < GRIP_PX);
      const points = held < 0 ? withPoint(old, point) : old;
      dragged = { points, index: held < 0 ? points.indexOf(point) : held };
    },
    drag: (point) => (dragged.points = dragged.points.with(dragged.index, point)),
    release() {
      const { points, index } = dragged;
      dragged = null;
      viewer.moveCrosshair(points[index]);
      if (points !== editor.edits.points_mm) editor.change({ points_mm: points });
    },
  };
}

export function pointsSection(editor, viewer) {
  const points = editor.edits.points_mm, set = (points_mm) => editor.change({ points_mm });
  const row = (point, n) => {
    const mark = letter(n, points), title = { B: "Base", T: "Tip" }[mark] ?? `Point ${n}`;
    return h("li", {},
      h("button", { type: "button", class: "jump", onclick: () => viewer.goTo(point) },
        h("b", { class: "pin", style: { background: COLOURS[mark] ?? COLOURS.between } }, mark), title,
        h("small", { class: "muted" }, point.map((value) => value.toFixed(0)).join(", "))),
      n > 0 && iconButton("up", `Put ${title} earlier`, () => set(points.toSpliced(n - 1, 2, point, points[n - 1]))),
      iconButton("close", `Remove ${title}`, () => set(points.toSpliced(n, 1))));
  };
  return points.length > 0 && h("section", {},
    h("header", {}, h("h2", {}, "Points"), button("Clear", () => set([]), { class: "button quiet small" })),
    h("ol", { class: "points" }, points.map(row)));
}

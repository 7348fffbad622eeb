// The bar above the scan: which tool the pointer is, the window, and the zoom.
import { button, checkbox, iconButton, segments, select } from "../controls.js";
import { fill, h } from "../dom.js";
import { Brush } from "./brush.js";

// Level and width, in HU.
const WINDOWS = { "Sinus": [100, 2200], "Bone": [600, 2800], "Soft tissue": [40, 400], "Fat": [-20, 280], "Air": [-600, 1500] };
const MOVE = { title: "Move", symbol: "crosshair", options: () => "Click to move the crosshair. Scroll for slices, Ctrl+scroll to zoom, right-drag to pan." };
const ZOOM = 1.4;

export class Tools {
  element = h("div", { class: "tools" });
  current = "move";
  window = "Soft tissue";

  constructor(editor, viewer, signal) {
    Object.assign(this, { editor, viewer, brush: new Brush(editor, viewer, () => this.render()) });
    this.all = { move: MOVE, paint: this.brush.tool("Brush", "brush", false), erase: this.brush.tool("Eraser", "eraser", true) };
    viewer.addEventListener("loaded", () => this.render());
    addEventListener("keydown", (event) => {
      const isTyping = event.target.matches("input:not([type]), input[type=text]");
      if (event.key === "z" && (event.ctrlKey || event.metaKey) && !event.shiftKey && !isTyping) this.brush.undo();
    }, { signal });
  }

  // A job's own tool goes before the brush.
  add(name, tool) {
    this.all = { move: MOVE, [name]: tool, ...this.all };
  }

  choose(name) {
    this.current = name;
    this.viewer.tool = this.all[name];
    this.render();
    this.viewer.draw();
  }

  setWindow(name) {
    this.window = name;
    this.viewer.setWindow(...WINDOWS[name]);
  }

  render() {
    const { viewer } = this, tools = Object.entries(this.all).map(([name, { title, symbol }]) => [name, title, symbol]);
    fill(this.element,
      h("div", { class: "row" },
        segments("Tool", tools, this.current, (name) => this.choose(name)),
        iconButton("undo", "Undo the last stroke", () => this.brush.undo(), { disabled: !this.editor.edits.strokes.length, "data-key": "undo" }),
        h("span", { class: "gap" }),
        checkbox("Mask", viewer.showsMask, (on) => viewer.showMask(on), { "data-key": "mask" }),
        select(Object.keys(WINDOWS).map((name) => [name, `${name} window`]), this.window, (name) => this.setWindow(name), { "aria-label": "Window", "data-key": "window" }),
        iconButton("minus", "Zoom out", () => viewer.zoom(1 / ZOOM)),
        iconButton("plus", "Zoom in", () => viewer.zoom(ZOOM)),
        iconButton("fit", "Fit the scan", () => viewer.fit())),
      h("div", { class: "row options-row" }, this.all[this.current].options(), h("span", { class: "gap" }),
        viewer.isPartial && button(viewer.around ? "Whole scan" : "Full detail here", () => viewer.load(viewer.around ? null : viewer.point), {
          class: "button small", title: "This scan is too large to show whole in full detail",
        })));
  }
}

// The brush and the eraser. A stroke is kept in patient space, and the server paints it.
import { checkbox, segments, select } from "../controls.js";
import { h } from "../dom.js";
import { regionTitle } from "../wording.js";

const BONE_HU = 300, ERASER_COLOUR = "#ff6b81";

export class Brush {
  label = 1;
  widthMm = 6;
  isBall = false;
  sparesBone = false;
  #drawing = null;
  // How many of the strokes the viewer's mask holds. The others are sketched over it.
  #inMask;

  constructor(editor, viewer, rerender) {
    Object.assign(this, { editor, viewer, rerender });
    const caughtUp = () => (this.#inMask = editor.state.edits.strokes.length);
    caughtUp();
    viewer.addEventListener("masked", caughtUp);
    viewer.layers.push((marks) => {
      const pending = editor.edits.strokes.slice(this.#inMask);
      for (const stroke of [...pending, this.#drawing].filter(Boolean)) marks.stroke(stroke, this.#colour(stroke.label));
    });
  }

  undo() {
    const { strokes } = this.editor.edits;
    if (strokes.length) this.editor.change({ strokes: strokes.slice(0, -1) });
  }

  tool(title, symbol, erases) {
    return {
      title,
      symbol,
      options: () => this.#options(erases),
      hover: (marks, point) => marks.ring(point, this.widthMm / 2, this.#colour(erases ? 0 : this.label)),
      press: (point, pane) => {
        this.#drawing = {
          label: erases ? 0 : this.label,
          points_mm: [point],
          radius_mm: this.widthMm / 2,
          slice_mm: this.isBall ? null : pane.sliceStep,
          below_hu: this.sparesBone && !erases ? BONE_HU : null,
        };
      },
      drag: (point) => {
        const points = this.#drawing.points_mm, moved = Math.hypot(...point.map((value, i) => value - points.at(-1)[i]));
        if (moved > Math.min(0.5, this.widthMm / 8)) points.push(point);
      },
      release: () => {
        const stroke = this.#drawing;
        this.#drawing = null;
        this.editor.change({ strokes: [...this.editor.edits.strokes, stroke] });
      },
    };
  }

  #colour(label) {
    return label ? this.editor.state.colours[label - 1] : ERASER_COLOUR;
  }

  #options(erases) {
    const labels = Object.entries(this.editor.state.labels).map(([value, name]) => [value, regionTitle(name)]);
    const width = h("output", {}, `${this.widthMm} mm`), several = labels.length > 1 && !erases;
    const resize = ({ target }) => (width.textContent = `${(this.widthMm = target.valueAsNumber)} mm`);
    return [
      several && select(labels, this.label, (value) => (this.label = Number(value)), { "aria-label": "Region to paint", "data-key": "label" }),
      h("label", { class: "check" }, "Width",
        h("input", { type: "range", min: 2, max: 40, value: this.widthMm, oninput: resize, "data-key": "width" }), width),
      segments("Depth", [[false, "This slice"], [true, "Ball"]], this.isBall, (isBall) => {
        this.isBall = isBall;
        this.rerender();
      }),
      several && checkbox("Spare bone", this.sparesBone, (on) => (this.sparesBone = on), { "data-key": "bone" }),
    ];
  }
}

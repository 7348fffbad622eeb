// One plane of the scan on the screen: from pixels to places and back, and what the pointer does there.
import { h } from "../dom.js";
import { Marks } from "./marks.js";

// The block's axes that run leftwards, upwards and through the screen. The order is NiiVue's.
export const PLANES = [
  { name: "Axial", axes: [0, 1, 2], letters: "RLAP" },
  { name: "Coronal", axes: [0, 2, 1], letters: "RLSI" },
  { name: "Sagittal", axes: [1, 2, 0], letters: "APSI" },
];
const WHEEL_PER_SLICE = 40, KEY_STEPS = { ArrowUp: 1, ArrowDown: -1, PageUp: 10, PageDown: -10 };

export class Pane {
  #wheel = 0;
  #hover = null;
  #gesture = null;

  constructor(viewer, { name, axes, letters }, enlargeButton) {
    Object.assign(this, { viewer, axes, marks: new Marks(this), counter: h("span", { class: "muted" }) });
    this.slider = h("input", {
      type: "range", "aria-label": `${name} slice`,
      oninput: ({ target }) => this.step(target.valueAsNumber - viewer.space.toIndex(viewer.cursor)[axes[2]]),
    });
    const { canvas } = this.marks;
    this.element = h("div", { class: "pane", "data-plane": name.toLowerCase() }, canvas,
      h("span", { class: "caption" }, name, " ", this.counter), enlargeButton, this.slider,
      ["left", "right", "top", "bottom"].map((edge, n) => h("span", { class: `letter ${edge}` }, letters[n])));
    canvas.tabIndex = 0;
    const handlers = {
      pointerdown: this.#press, pointermove: this.#move, lostpointercapture: this.#release, wheel: this.#scroll, keydown: this.#key,
      pointerleave: () => (this.#hover = null), contextmenu: (event) => event.preventDefault(),
    };
    for (const [name, handle] of Object.entries(handlers)) {
      canvas.addEventListener(name, (event) => {
        if (!viewer.space) return;
        handle.call(this, event);
        viewer.draw();
      }, { passive: false });
    }
  }

  get sizePx() {
    const { width, height } = this.element.getBoundingClientRect();
    return [width, height];
  }

  // From this slice to the next, in the patient.
  get sliceStep() {
    return this.viewer.space.steps[this.axes[2]];
  }

  depthMm(point) {
    return Math.abs(this.viewer.space.toPlace(point)[this.axes[2]] - this.viewer.cursor[this.axes[2]]);
  }

  shows(point) {
    return this.depthMm(point) <= Math.max(1.5, this.viewer.space.spacing[this.axes[2]] / 2);
  }

  toPixel(point) {
    const { space, centre, pxPerMm } = this.viewer, place = space.toPlace(point);
    return this.sizePx.map((side, n) => side / 2 - (place[this.axes[n]] - centre[this.axes[n]]) * pxPerMm);
  }

  toPlace({ clientX, clientY }) {
    const { centre, cursor, pxPerMm } = this.viewer, box = this.element.getBoundingClientRect(), place = [...cursor];
    const fromMiddle = [clientX - box.left - box.width / 2, clientY - box.top - box.height / 2];
    fromMiddle.forEach((pixels, n) => (place[this.axes[n]] = centre[this.axes[n]] - pixels / pxPerMm));
    return place;
  }

  step(slices) {
    // A stroke stays in the slice where it began.
    if (this.#gesture) return;
    const { space, cursor } = this.viewer, axis = this.axes[2];
    this.viewer.moveCrosshair(space.toPoint(cursor.with(axis, cursor[axis] + slices * space.spacing[axis])));
  }

  draw() {
    const { space, cursor, layers, tool } = this.viewer, axis = this.axes[2], index = space.toIndex(cursor)[axis];
    Object.assign(this.slider, { max: space.size[axis] - 1, value: index });
    this.counter.textContent = `${index + 1} / ${space.size[axis]}`;
    this.marks.begin();
    this.marks.crosshair(this.viewer.point);
    layers.forEach((layer) => layer(this.marks));
    if (this.#hover) tool.hover?.(this.marks, this.#pointOf(this.#hover));
  }

  #pointOf(event) {
    return this.viewer.space.toPoint(this.toPlace(event));
  }

  #press(event) {
    if (this.#gesture) return;
    const { viewer } = this, pans = event.button !== 0 || event.shiftKey, grip = this.toPlace(event);
    if (!pans && !viewer.space.holds(grip)) return;
    event.target.setPointerCapture(event.pointerId);
    if (pans) {
      this.#gesture = { drag: (_, now) => this.toPlace(now).forEach((value, axis) => (viewer.centre[axis] += grip[axis] - value)) };
    } else {
      const follow = (point) => viewer.moveCrosshair(point);
      this.#gesture = viewer.tool.press ? viewer.tool : { press: follow, drag: follow };
      this.#gesture.press(this.#pointOf(event), this);
    }
  }

  #move(event) {
    this.#hover = event;
    this.#gesture?.drag(this.#pointOf(event), event);
  }

  #release() {
    const gesture = this.#gesture;
    this.#gesture = null;
    gesture?.release?.();
  }

  #scroll(event) {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? WHEEL_PER_SLICE : 1);
    if (event.ctrlKey || event.metaKey) return this.viewer.zoom(Math.exp(-Math.sign(pixels) * Math.min(Math.abs(pixels), 20) / 100), this.toPlace(event));
    if (Math.abs((this.#wheel += pixels)) < WHEEL_PER_SLICE) return;
    this.step(-Math.sign(this.#wheel));
    this.#wheel = 0;
  }

  #key(event) {
    if (!(event.key in KEY_STEPS)) return;
    event.preventDefault();
    this.step(KEY_STEPS[event.key]);
  }
}

// Three linked planes and a 3D view of one case. Fires "loaded" for another block of the scan, and "masked" for a new mask.
// `layers` draw marks over the planes, and `tool` gets the pointer.
import { iconButton, spinner } from "../controls.js";
import { fill, h } from "../dom.js";
import { get, getBytes } from "../server.js";
import { PLANES, Pane } from "./pane.js";
import { Slices } from "./slices.js";
import { Space, clamp } from "./space.js";
import { Surfaces } from "./surfaces.js";

const PX_PER_MM = [0.15, 40];

export class Viewer extends EventTarget {
  layers = [];
  tool = {};
  showsMask = true;
  #readout = h("span", { class: "readout" });
  #cover = h("div", { class: "cover" }, spinner(), "Loading the scan…");
  #queue = Promise.resolve();
  #waiting = 0;
  #refreshWaits = false;
  #frame = 0;
  #windowHu;
  #hu;

  constructor(path, signal) {
    super();
    Object.assign(this, { path, signal, slices: new Slices(this), surfaces: new Surfaces(this.#enlargeButton("3D")) });
    this.panes = PLANES.map((plane) => new Pane(this, plane, this.#enlargeButton(plane.name)));
    this.element = h("div", { class: "viewer", "aria-busy": true },
      this.slices.element, this.panes.map(({ element }) => element), this.surfaces.element, this.#readout, this.#cover);
    const sizes = new ResizeObserver(() => this.draw());
    this.panes.forEach(({ element }) => sizes.observe(element));
    signal.addEventListener("abort", () => sizes.disconnect());
  }

  // The crosshair, in the patient.
  get point() {
    return this.space.toPoint(this.cursor);
  }

  open(colours, focus, fieldMm) {
    return this.#inTurn(async () => {
      if (!h("canvas").getContext("webgl2")) {
        return fill(this.#cover, "The scan cannot be shown, because this browser has no WebGL2. The figures and the report still work.");
      }
      await this.slices.start(colours, this.signal);
      await this.surfaces.start(this.signal);
      await this.#load(focus);
      this.fit(fieldMm);
      await this.#fetchSurfaces();
    });
  }

  // Every voxel around a point or, with null, the whole scan.
  load(around) {
    return this.#inTurn(() => this.#load(around));
  }

  refresh() {
    if (this.#refreshWaits) return;
    this.#refreshWaits = true;
    return this.#inTurn(async () => {
      this.#refreshWaits = false;
      if (!this.space) return;
      this.slices.setMask(new Uint8Array(await this.#fetch(getBytes, "overlay", this.around)));
      this.dispatchEvent(new Event("masked"));
      this.draw();
      await this.#fetchSurfaces();
    });
  }

  moveCrosshair(point) {
    this.cursor = this.space.snap(this.space.toPlace(point));
    this.draw();
  }

  // Also brings the point to the middle of the planes, unless it is well within them.
  async goTo(point) {
    if (!this.space) return;
    if (this.isPartial && !this.space.holds(this.space.toPlace(point))) await this.load(point);
    this.moveCrosshair(point);
    const reachMm = (0.4 * this.#shortSidePx) / this.pxPerMm;
    if (this.cursor.some((value, axis) => Math.abs(value - this.centre[axis]) > reachMm)) this.centre = [...this.cursor];
  }

  async closeUp(point, fieldMm) {
    if (!this.space) return;
    if (this.isPartial) await this.load(point);
    this.moveCrosshair(point);
    this.fit(Math.min(fieldMm, this.#shortSidePx / this.pxPerMm));
  }

  // The whole block or, if that is larger, so many millimetres around the crosshair.
  fit(fieldMm = Infinity) {
    if (!this.space) return;
    const wholeMm = Math.max(...this.space.extent.slice(1));
    this.centre = [...(fieldMm < wholeMm ? this.cursor : this.space.middle)];
    this.pxPerMm = this.#shortSidePx / Math.min(fieldMm, wholeMm);
    this.draw();
  }

  zoom(factor, fixed = this.cursor) {
    if (!this.space) return;
    const before = this.pxPerMm;
    this.pxPerMm = clamp(before * factor, ...PX_PER_MM);
    this.centre = this.centre.map((value, axis) => fixed[axis] + ((value - fixed[axis]) * before) / this.pxPerMm);
    this.draw();
  }

  setWindow(level, width) {
    this.#windowHu = [level - width / 2, level + width / 2];
    if (this.space) this.slices.setWindow(this.#windowHu);
  }

  showMask(on) {
    this.showsMask = on;
    this.draw();
  }

  draw() {
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      if (!this.space || this.signal.aborted) return;
      const [x, y, z] = this.space.toIndex(this.cursor), [columns, rows] = this.space.size;
      this.#readout.textContent = `${this.#hu[(z * rows + y) * columns + x]} HU at ${this.point.map((value) => value.toFixed(1)).join(", ")} mm`;
      this.slices.draw();
      this.panes.forEach((pane) => pane.draw());
    });
  }

  get #shortSidePx() {
    return Math.max(...this.panes.map(({ sizePx }) => Math.min(...sizePx)), 100);
  }

  async #load(around) {
    this.#cover.hidden = false;
    const geometry = await this.#fetch(get, "geometry", around), space = new Space(geometry), old = this.space;
    const [voxels, labels] = await Promise.all(["voxels", "overlay"].map((name) => this.#fetch(getBytes, name, around)));
    const volume = await this.slices.prepare(space, new Int16Array(voxels));
    this.signal.throwIfAborted();
    const moved = (place) => space.toPlace(old.toPoint(place));
    this.cursor = space.snap(old ? moved(this.cursor) : around ? space.toPlace(around) : space.middle);
    Object.assign(this, { space, around, isPartial: !geometry.is_whole, centre: old ? moved(this.centre) : space.middle, pxPerMm: this.pxPerMm ?? 1 });
    this.#hu = volume.img;
    this.slices.setVolume(volume, this.#windowHu);
    this.slices.setMask(new Uint8Array(labels));
    this.#cover.hidden = true;
    this.draw();
    this.dispatchEvent(new Event("loaded"));
  }

  async #fetchSurfaces() {
    if (!this.#refreshWaits) this.surfaces.show(await this.#fetch(get, "surfaces"));
  }

  #fetch(how, name, around) {
    return how(`${this.path}/${name}?${new URLSearchParams((around ?? []).map((value) => ["around", value]))}`, this.signal);
  }

  // One task at a time, so that a mask never meets another block than it was made for.
  #inTurn(task) {
    this.element.setAttribute("aria-busy", ++this.#waiting > 0);
    const done = this.#queue.then(task).finally(() => this.element.setAttribute("aria-busy", --this.#waiting > 0));
    this.#queue = done.catch(() => (this.#cover.hidden = true));
    return done.then(() => {});
  }

  #enlargeButton(name) {
    return iconButton("enlarge", `Enlarge or restore the ${name} view`, ({ target }) => {
      const before = this.#shortSidePx;
      target.closest(".pane").classList.toggle("large");
      if (name !== "3D") this.zoom(this.#shortSidePx / before, this.centre);
    });
  }
}

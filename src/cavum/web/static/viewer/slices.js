// The scan and its mask in three planes, drawn by NiiVue on one canvas that lies beneath the panes.
import { h } from "../dom.js";
import { attach, rgbOf } from "./niivue.js";

const NIFTI_INT16 = 4, FILL_OPACITY = 0.26, RIM_OPACITY = 0.95;

export class Slices {
  element = h("div", { class: "slices" }, h("canvas"));
  #view;
  #drawn;

  constructor(viewer) {
    this.viewer = viewer;
  }

  async start(colours, signal) {
    const options = { interactive: false, isRadiologicalConvention: true, sagittalNoseLeft: true, crosshairWidth: 0, isOrientationTextVisible: false };
    const view = (this.#view = await attach(this.element.firstChild, options, signal, { smooth: false }));
    // NiiVue would fit the whole block into each tile. These two make a tile show what its pane says, to the pixel.
    const drawTile = view.draw2D.bind(view);
    view.draw2D = (box, plane) => drawTile(box.map(Math.round), plane);
    view.screenFieldOfViewExtendedVox = (plane) => this.#fieldOfView(this.viewer.panes[plane]);
    // It would also compute the scan's gradients, which only its volume rendering reads. One voxel a slice makes that cheap.
    const allocate = view.rgbaTex.bind(view), gradientUnits = [view.gl.TEXTURE6, view.gl.TEXTURE8];
    view.rgbaTex = (texture, unit, dims, clear) => allocate(texture, unit, gradientUnits.includes(unit) ? [3, 1, 1, dims[3]] : dims, clear);
    const table = [[0, 0, 0], ...colours.map(rgbOf)], channel = (n) => table.map((rgb) => rgb[n]);
    view.setDrawColormap({ R: channel(0), G: channel(1), B: channel(2), A: table.map((_, n) => (n ? 255 : 0)), I: table.map((_, n) => n) });
  }

  async prepare({ size, spacing: [x, y, z] }, hu) {
    const affine = [x, 0, 0, 0, 0, y, 0, 0, 0, 0, z, 0, 0, 0, 0, 1];
    return niivue.NVImage.loadFromUrl({ url: niivue.NVImage.createNiftiArray(size, [x, y, z], affine, NIFTI_INT16, hu), name: "scan.nii" });
  }

  setVolume(volume, [low, high]) {
    const view = this.#view;
    view.volumes.length = 0;
    view.addVolume(Object.assign(volume, { cal_min: low, cal_max: high }));
    view.createEmptyDrawing();
  }

  setWindow([low, high]) {
    Object.assign(this.#view.volumes[0], { cal_min: low, cal_max: high });
    this.#view.updateGLVolume();
  }

  setMask(labels) {
    this.#view.drawBitmap = labels;
    this.#view.refreshDrawing(false);
    this.#drawn = null;
  }

  // Does nothing if the picture would be the same, as when only the pointer has moved.
  draw() {
    const { space, cursor, centre, pxPerMm, showsMask, panes } = this.viewer, view = this.#view, whole = this.element.getBoundingClientRect();
    const tiles = panes.map(({ element }, sliceType) => {
      const { left, top, width, height } = element.getBoundingClientRect();
      return { sliceType, position: [(left - whole.left) / whole.width, (top - whole.top) / whole.height, width / whole.width, height / whole.height] };
    }).filter(({ position }) => position[2] > 0);
    const picture = JSON.stringify([tiles, cursor, centre, pxPerMm, showsMask, whole.width, whole.height]);
    if (picture === this.#drawn || !tiles.length) return;
    this.#drawn = picture;
    view.scene.crosshairPos = space.toIndex(cursor).map((index, axis) => (index + 0.5) / space.size[axis]);
    Object.assign(view, { drawOpacity: FILL_OPACITY * showsMask, drawRimOpacity: showsMask ? RIM_OPACITY : -1 });
    view.setCustomLayout(tiles);
  }

  #fieldOfView({ axes, sizePx }) {
    const { space, centre, pxPerMm } = this.viewer, fovMM = [...sizePx.map((side) => side / pxPerMm), 2 * Math.max(...space.extent)];
    const middle = [centre[axes[0]], centre[axes[1]], 0], corner = (sign) => middle.map((value, n) => value + (sign * fovMM[n]) / 2);
    return { mnMM: corner(-1), mxMM: corner(1), fovMM };
  }
}

// The block of the scan that is shown, and its two kinds of coordinates.
// A `point` is in the patient: LPS mm. A `place` is in the block: mm from its first voxel's centre, along its own axes,
// which run towards the patient's right, front and head as nearly as the scan's own do.
export const dot = (a, b) => a.reduce((sum, value, i) => sum + value * b[i], 0);
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export class Space {
  constructor({ size, origin_mm: origin, steps_mm: steps }) {
    Object.assign(this, { size, origin, steps, spacing: steps.map((step) => Math.hypot(...step)) });
    this.extent = size.map((n, axis) => n * this.spacing[axis]);
    this.middle = size.map((n, axis) => ((n - 1) / 2) * this.spacing[axis]);
  }

  toPoint(place) {
    const index = place.map((value, axis) => value / this.spacing[axis]);
    return this.origin.map((value, i) => +(value + dot(index, this.steps.map((step) => step[i]))).toFixed(3));
  }

  toPlace(point) {
    const offset = point.map((value, i) => value - this.origin[i]);
    return this.steps.map((step, axis) => dot(offset, step) / this.spacing[axis]);
  }

  // The nearest voxel.
  toIndex(place) {
    return place.map((value, axis) => clamp(Math.round(value / this.spacing[axis]), 0, this.size[axis] - 1));
  }

  snap(place) {
    return this.toIndex(place).map((index, axis) => index * this.spacing[axis]);
  }

  holds(place) {
    return this.snap(place).every((value, axis) => Math.abs(value - place[axis]) <= this.spacing[axis]);
  }
}

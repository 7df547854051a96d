// The regions at any count, from the leaves of the dendrogram. Both count from 1, and 0 is none.

const merges = await unpack(data.merges, Int32Array);
const nLeaves = data.stops.at(-1);
const isVolume = data.shape.length === 3;
const isSeries = "frames" in data;
const AXES = [["plane", "front", "back"], ["row", "top", "bottom"], ["column", "left", "right"]].slice(-data.shape.length);

/** Each leaf's label at `count` regions. */
function cut(count) {
  const parents = Int32Array.from({ length: nLeaves + 1 }, (_, leaf) => leaf);
  const find = (leaf) => {
    while (parents[leaf] !== leaf) leaf = parents[leaf] = parents[parents[leaf]];
    return leaf;
  };
  for (let step = 0; step < nLeaves - count; step++) {
    const [first, second] = [find(merges[2 * step]), find(merges[2 * step + 1])];
    parents[Math.max(first, second)] = Math.min(first, second);
  }
  const labels = new Int32Array(parents.length);
  for (let leaf = 1, next = 1; leaf < labels.length; leaf++) {
    labels[leaf] = parents[leaf] === leaf ? next++ : labels[parents[leaf]];
  }
  return labels;
}

/** One frame's regions at one count. Their figures are pooled from those of their leaves. */
class Regions {
  constructor(figures, labels) {
    Object.assign(this, { figures, labels, rows: new Map() });
    figures.label.forEach((leaf, row) => {
      if (!this.rows.has(labels[leaf])) this.rows.set(labels[leaf], []);
      this.rows.get(labels[leaf]).push(row);
    });
  }

  values(label, name) {
    return this.rows.get(label).map((row) => this.figures[name][row]);
  }

  sum(label, name) {
    return this.values(label, name).reduce((a, b) => a + b);
  }

  mean(label, name, values = this.values(label, name)) {
    const weighed = this.values(label, "pixels").reduce((sum, pixels, at) => sum + pixels * values[at], 0);
    return weighed / this.sum(label, "pixels");
  }

  deviation(label, band) {
    const [mean, deviations] = [this.mean(label, `mean${band}`), this.values(label, `std${band}`)];
    const squares = this.values(label, `mean${band}`).map((own, at) => (own - mean) ** 2 + deviations[at] ** 2);
    return Math.sqrt(this.mean(label, null, squares));
  }

  isBackground(label) {
    return "background" in this.figures && this.mean(label, "background") > 0.5;
  }

  colour(label) {
    return ["red", "green", "blue"].map((name) => Math.round(this.mean(label, name)));
  }

  /** Along each axis: the centroid, and where the box starts and stops. */
  place(label) {
    return AXES.map(([axis, start, stop]) => ({
      centre: this.mean(label, `centroid_${axis}`),
      start: this.values(label, `box_${start}`).reduce((a, b) => Math.min(a, b)),
      stop: this.values(label, `box_${stop}`).reduce((a, b) => Math.max(a, b)),
    }));
  }
}

// The regions at any count, from the leaves of the dendrogram.

/** Undo `_packed` in leaves.py. */
async function unpack(text, Numbers) {
  const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Numbers(await new Response(stream).arrayBuffer());
}

class Leaves {
  static async load(data) {
    return Object.assign(new Leaves(), data, {
      map: await unpack(data.map, Int32Array),
      merges: await unpack(data.merges, Int32Array),
      figures: await unpack(data.figures, Float64Array),
    });
  }

  /** Each leaf's label at `count` regions. Leaves and labels count from 1; 0 is masked. */
  cut(count) {
    const parents = Int32Array.from({ length: this.count + 1 }, (_, leaf) => leaf);
    const find = (leaf) => {
      while (parents[leaf] !== leaf) leaf = parents[leaf] = parents[parents[leaf]];
      return leaf;
    };
    for (let step = 0; step < this.count - count; step++) {
      const [first, second] = [find(this.merges[2 * step]), find(this.merges[2 * step + 1])];
      parents[Math.max(first, second)] = Math.min(first, second);
    }
    const labels = new Int32Array(parents.length);
    for (let leaf = 1, next = 1; leaf < labels.length; leaf++) {
      labels[leaf] = parents[leaf] === leaf ? next++ : labels[parents[leaf]];
    }
    return labels;
  }

  /** The figures of one region, pooled from those of its leaves. */
  measure(labels, label) {
    const width = this.columns.length;
    const rows = [];
    for (let leaf = 1; leaf < labels.length; leaf++) {
      if (labels[leaf] === label) rows.push(this.figures.subarray((leaf - 1) * width, leaf * width));
    }
    const values = (name) => {
      const column = this.columns.indexOf(name);
      return rows.map((row) => row[column]);
    };
    const areas = values("pixels");
    const pixels = areas.reduce((sum, area) => sum + area);
    const mean = (each) => each.reduce((sum, value, leaf) => sum + value * areas[leaf], 0) / pixels;
    const extent = (low, high) =>
      values(high).reduce((a, b) => Math.max(a, b)) - values(low).reduce((a, b) => Math.min(a, b));
    const bands = this.bands.map((name, band) => {
      const [means, deviations] = [values(`mean ${band}`), values(`deviation ${band}`)];
      const centre = mean(means);
      const squares = means.map((value, leaf) => (value - centre) ** 2 + deviations[leaf] ** 2);
      return { name, mean: centre, deviation: Math.sqrt(mean(squares)) };
    });
    const [x, y] = [mean(values("x")), mean(values("y"))];
    return { pixels, x, y, width: extent("left", "right"), height: extent("top", "bottom"), bands };
  }
}

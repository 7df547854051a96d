// Draws a slice and its regions, at any zoom, one screen pixel at a time. Pairs are [y, x].

const rgba = (red, green, blue, alpha) => (alpha << 24) | (blue << 16) | (green << 8) | red;
const clamp = (value, low, high) => Math.max(low, Math.min(value, high));
const pair = (each) => [each(0), each(1)];
const [YELLOW, VEIL] = [[255, 226, 64], rgba(12, 14, 18, 80)];
const MOST_ZOOM = 48;

/** By the golden ratio, near numbers get far hues. */
const trackColour = (label) =>
  [5, 3, 1].map((offset) => {
    const turn = (offset + 6 * ((label * 0.618034) % 1)) % 6;
    return Math.round(255 * (1 - 0.8 * clamp(Math.min(turn, 4 - turn), 0, 1)));
  });

class Viewer {
  zoom = 0; // CSS pixels for the shortest side of a voxel
  isFitted = true;

  constructor(stage, backdrop, canvas) {
    Object.assign(this, { stage, backdrop, canvas });
  }

  get room() {
    return [this.stage.clientHeight, this.stage.clientWidth];
  }

  get fittingZoom() {
    return Math.min(...pair((side) => Math.max(this.room[side], 1) / (this.shape[side] * this.aspect[side])));
  }

  /** Look at slices across this axis. A picture has only axis 0. */
  turn(axis) {
    this.inPlane = (values) => values.filter((_, other) => !isVolume || other !== axis);
    [this.shape, this.aspect] = [data.shape, data.aspect].map(this.inPlane);
    this.place(0);
  }

  /** Zoom, and put a point of the slice at a point of the stage. Some of the slice stays in view. */
  place(zoom, point, at = pair((side) => this.room[side] / 2)) {
    const least = this.fittingZoom;
    this.zoom = clamp(zoom, least, Math.max(MOST_ZOOM, least));
    this.isFitted = !point || zoom < least;
    this.centre = pair((side) => {
      if (this.isFitted) return this.shape[side] / 2;
      const [scale, half] = [this.zoom * this.aspect[side], this.room[side] / 2];
      const reach = (half - 1) / scale;
      return clamp(point[side] + (half - at[side]) / scale, -reach, this.shape[side] + reach);
    });
  }

  pointAt(at) {
    return pair((side) => this.centre[side] + (at[side] - this.room[side] / 2) / (this.zoom * this.aspect[side]));
  }

  /** Zoom by a factor, and carry what lies at `from` to `to`. */
  move(factor, from = pair((side) => this.room[side] / 2), to = from) {
    this.place(this.zoom * factor, this.pointAt(from), to);
  }

  /** Draw the picture, and find the leaf under each screen pixel, unless nothing has changed. */
  async show(slice) {
    if (this.isFitted) this.place(0);
    const view = JSON.stringify([slice, this.zoom, this.centre, this.room, devicePixelRatio]);
    if (view === this.view) return;
    const density = Math.min(devicePixelRatio, 2);
    const [height, width] = this.room.map((side) => Math.max(Math.round(side * density), 1));
    const coarsest = Math.ceil(Math.log2(Math.max(...this.shape) / (2 * data.tile)));
    const level = Math.max(0, Math.min(Math.floor(-Math.log2(this.zoom * density)), coarsest));
    const corner = this.pointAt([0, 0]).map((place) => place / 2 ** level);
    const scale = this.aspect.map((side) => side * this.zoom * density * 2 ** level);
    // The row and the column of the level that each screen pixel shows, or -1
    const [rows, columns] = pair((side) =>
      Int32Array.from({ length: [height, width][side] }, (_, pixel) => {
        const place = corner[side] + (pixel + 0.5) / scale[side];
        return place >= 0 && place * 2 ** level < this.shape[side] ? place : -1;
      }),
    );
    const starts = (places) => [...new Set(places.filter((at) => at >= 0).map((at) => at - (at % data.tile)))];
    const tiles = await Promise.all(
      starts(rows).flatMap((top) => starts(columns).map((left) => loadTile(slice, level, top, left))),
    );

    Object.assign(this, { view, density, leaves: new Int32Array(height * width), painted: [] });
    const context = Object.assign(this.backdrop, { height, width }).getContext("2d");
    context.imageSmoothingEnabled = Math.min(...scale) < 3 * density;
    context.imageSmoothingQuality = "high";
    for (const tile of tiles) {
      const edge = (side, place) => Math.ceil((place - corner[side]) * scale[side] - 0.5);
      const [top, bottom] = [tile.top, tile.top + tile.height].map((place) => edge(0, place));
      const [left, right] = [tile.left, tile.left + tile.width].map((place) => edge(1, place));
      context.drawImage(tile.picture, left, top, right - left, bottom - top);
      for (let y = Math.max(top, 0); y < Math.min(bottom, height); y++) {
        const first = (rows[y] - tile.top) * tile.width - tile.left;
        for (let x = Math.max(left, 0); x < Math.min(right, width); x++) {
          this.leaves[y * width + x] = rows[y] < 0 || columns[x] < 0 ? 0 : tile.leaves[first + columns[x]];
        }
      }
    }
  }

  leafAt(at) {
    const [y, x] = at.map((place) => Math.floor(place * this.density));
    return (x >= 0 && x < this.backdrop.width && this.leaves[y * this.backdrop.width + x]) || 0;
  }

  paint(regions, look, picked) {
    if ([regions, look, picked].every((part, at) => part === this.painted[at])) return;
    this.painted = [regions, look, picked];
    // Lines fade where regions are so small on the screen that they would hide the image.
    const usualSide = (data.pixels / regions.rows.size) ** (1 / data.shape.length) * this.zoom;
    const opacity = look === "outlines" ? clamp(usualSide / 20, 0.3, 1) : 0;
    const [fills, lines, shadows] = [0, 1, 2].map(() => new Int32Array(regions.labels.length));
    const isVeiled = regions.rows.has(picked) && !regions.isBackground(picked);
    for (const label of regions.rows.keys()) {
      const colour = isSeries ? trackColour(label) : YELLOW;
      if (look === "means") fills[label] = rgba(...regions.colour(label), 255);
      else if (isVeiled && label !== picked) fills[label] = VEIL;
      lines[label] = opacity ? rgba(...colour, 255 * opacity * (isVeiled ? 0.7 : 1)) : fills[label];
      shadows[label] = opacity ? rgba(0, 0, 0, 130 * opacity) : fills[label];
      if (label === picked) lines[label] = shadows[label] = rgba(...colour, 255);
    }
    const { width, height } = this.backdrop;
    const [screen, picture] = [new Int32Array(width * height), new ImageData(width, height)];
    const [pixels, step] = [new Int32Array(picture.data.buffer), Math.round(this.density) || 1];
    for (let pixel = 0; pixel < screen.length; pixel++) screen[pixel] = regions.labels[this.leaves[pixel]];
    for (let y = 0, pixel = 0; y < height; y++) {
      const [up, down] = [y < step ? 0 : step * width, y + step < height ? step * width : 0];
      for (let x = 0; x < width; x++, pixel++) {
        const label = screen[pixel];
        if (!label) continue;
        const right = x + step < width ? screen[pixel + step] : label;
        const left = x < step ? label : screen[pixel - step];
        const above = screen[pixel - up];
        if (right !== label || screen[pixel + down] !== label || !left || !above) pixels[pixel] = lines[label];
        else pixels[pixel] = left !== label || above !== label ? shadows[label] : fills[label];
      }
    }
    Object.assign(this.canvas, { width, height }).getContext("2d").putImageData(picture, 0, 0);
  }
}

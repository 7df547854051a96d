// Joins the controls to the viewer. Each drawing reads them anew, so they cannot disagree with it.

const [stage, card, time, axis, slice, find] = ["stage", "card", "time", "axis", "slice", "find"].map(byId);
const viewer = new Viewer(stage, byId("backdrop"), byId("regions"));
const closer = Object.assign(element("button", "×"), { ariaLabel: "Close", onclick: () => pin(0) });
let labels, regions, pointer, carded, isDue, isDrawing;
let pinned = 0; // A leaf, so that it outlasts a change of the count

async function redraw() {
  isDue = stage.ariaBusy = true;
  if (isDrawing) return;
  isDrawing = true;
  while (isDue) {
    await new Promise(requestAnimationFrame);
    isDue = false;
    await draw();
  }
  isDrawing = stage.ariaBusy = false;
}

async function currentRegions() {
  const figures = await loadFigures(time.value);
  if (regions?.figures !== figures || regions.labels !== labels) regions = new Regions(figures, labels);
  return regions;
}

async function draw() {
  for (const slider of [time, slice]) slider.nextElementSibling.value = `${slider.value} of ${slider.max}`;
  await Promise.all([currentRegions(), viewer.show([time.value, axis.selectedIndex, slice.value].join("/"))]);
  const hovered = pointer ? viewer.leafAt(pointer) : 0;
  const label = regions.labels[hovered || pinned];
  // A track that is being followed stays marked, whatever passes under the pointer.
  viewer.paint(regions, document.querySelector("#looks :checked").value, (isSeries && pinned) || label);

  card.hidden = !label;
  if (!label) return;
  if (carded?.regions !== regions || carded.label !== label) {
    carded = { regions, label };
    card.replaceChildren(...cardOf(regions, label));
    card.firstChild.append(closer);
  }
  closer.hidden = !!hovered;
  const [box, size] = [stage.getBoundingClientRect(), [card.offsetHeight, card.offsetWidth]];
  const [top, left] = pair((side) => {
    const at = hovered ? pointer[side] : -18;
    return Math.max(0, at + 18 + size[side] < viewer.room[side] ? at + 18 : at - 18 - size[side]);
  });
  card.style.cssText = `--y: ${box.top + top}px; --x: ${box.left + left}px`;
}

function pin(leaf) {
  pinned = leaf;
  redraw().then(() => card.scrollIntoView({ block: "nearest" }));
}

async function goTo(label) {
  const count = labels.reduce((a, b) => Math.max(a, b));
  const isThere = label >= 1 && label <= count;
  byId("missing").textContent = isThere ? "" : `The numbers run from 1 to ${whole(count)}.`;
  if (!isThere) return;
  pinned = labels.indexOf(label);
  if (!(await currentRegions()).rows.has(label)) time.value = data.starts[label - 1];
  const place = (await currentRegions()).place(label);
  if (isVolume) slice.value = Math.round(place[axis.selectedIndex].centre);
  const box = viewer.inPlane(place);
  const zooms = pair((side) => viewer.room[side] / (3 * viewer.aspect[side] * (box[side].stop - box[side].start)));
  viewer.place(Math.min(...zooms, 8), pair((side) => (box[side].start + box[side].stop) / 2));
  pin(pinned);
}

function turn() {
  viewer.turn(axis.selectedIndex);
  slice.max = isVolume ? data.shape[axis.selectedIndex] - 1 : 0;
  slice.value = Math.floor(slice.max / 2);
}

const redrawing = (action) => () => {
  action();
  redraw();
};
const fit = redrawing(() => viewer.place(0));
const stepped = isVolume ? slice : time;

byId("times").hidden = !isSeries;
byId("slices").hidden = !isVolume;
time.max = (data.frames ?? 1) - 1;
time.oninput = slice.oninput = byId("looks").onchange = onpageshow = redraw;
axis.onchange = redrawing(turn);
byId("in").onclick = redrawing(() => viewer.move(2));
byId("out").onclick = redrawing(() => viewer.move(1 / 2));
byId("fit").onclick = fit;
find.onchange = () => find.value && goTo(typed(find));
turn();
offerCounts((count) => {
  labels = cut(count);
  redraw();
});
listen(viewer, {
  point(at) {
    pointer = at;
    redraw();
  },
  pin: (at) => pin(labels[viewer.leafAt(at)] === labels[pinned] ? 0 : viewer.leafAt(at)),
  keys: {
    0: fit,
    n: () => goTo(labels[pinned] + 1),
    p: () => goTo(labels[pinned] - 1),
    Escape: () => pin(0),
    PageUp: redrawing(() => stepped.valueAsNumber--),
    PageDown: redrawing(() => stepped.valueAsNumber++),
  },
});
new ResizeObserver(redraw).observe(stage);

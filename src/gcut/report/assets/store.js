// Unpacks what frames.py packed, as it is needed.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const MOST_KEPT = 48;
const kept = new Map();

async function unpack(text, Numbers) {
  const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Numbers(await new Response(stream).arrayBuffer());
}

/** What `decode` makes of an element's words. The least recently used are dropped. */
function load(key, decode) {
  const value = kept.get(key) ?? decode(...byId(key).textContent.split(" "));
  kept.delete(key);
  kept.set(key, value);
  if (kept.size > MOST_KEPT) kept.delete(kept.keys().next().value);
  return value;
}

/** A frame's table, as columns by name. */
const loadFigures = (time) =>
  load(`${time}`, async (text, ...names) => {
    const numbers = await unpack(text, Float64Array);
    const rows = numbers.length / names.length;
    return Object.fromEntries(names.map((name, at) => [name, numbers.subarray(at * rows, (at + 1) * rows)]));
  });

const loadTile = (slice, level, top, left) =>
  load([slice, level, top, left].join("/"), async (changes, url) => {
    const image = new Image();
    await new Promise((onload, onerror) => Object.assign(image, { onload, onerror, src: url }));
    const [picture, leaves] = await Promise.all([createImageBitmap(image), unpack(changes, Int32Array)]);
    const { width, height } = picture;
    for (let pixel = width; pixel < leaves.length; pixel++) leaves[pixel] += leaves[pixel - width];
    return { picture, leaves, top, left, width, height };
  });

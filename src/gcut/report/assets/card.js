// The card of one region's figures.

const element = (tag, ...children) => {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
};
const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 }).format;
const short = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 }).format;
function figure(value) {
  const size = Math.abs(value);
  return size >= 1e12 || (size && size < 1e-6) ? value.toPrecision(4) : size >= 1000 ? whole(value) : short(value);
}
const tableRow = (name, ...cells) => element("tr", element("th", name), ...cells.map((cell) => element("td", cell)));

function cardOf(regions, label) {
  const title = element("h3", `${data.noun[0].toUpperCase()}${data.noun.slice(1)} ${label}`);
  if (!regions.rows.has(label)) return [title, `Not in this frame. It begins at time ${data.starts[label - 1]}.`];
  const swatch = element("i");
  swatch.style.background = `rgb(${isSeries ? trackColour(label) : regions.colour(label)})`;
  title.prepend(swatch);
  if (regions.isBackground(label)) title.append(" (background)");

  const [pixels, place] = [regions.sum(label, "pixels"), regions.place(label).reverse()];
  const [count, size, power] = isVolume ? ["Voxels", "Volume", "³"] : ["Pixels", "Area", "²"];
  const [parent, speed] = isSeries ? ["parent", "speed"].map((name) => regions.sum(label, name)) : [];
  const facts = [
    [count, whole(pixels)],
    ["Share", `${short(((100 * pixels) / data.pixels).toPrecision(3))}%`],
    data.unit !== null && [size, `${figure(regions.sum(label, size.toLowerCase()))} ${data.unit && data.unit + power}`],
    ["Centre", place.map(({ centre }, axis) => `${"xyz"[axis]} ${whole(centre)}`).join(", ")],
    ["Box", place.map(({ start, stop }) => whole(stop - start)).join(" × ")],
    isSeries && ["Begins", `time ${data.starts[label - 1]}${parent ? `, from track ${parent}` : ""}`],
    speed >= 0 && ["Speed", `${figure(speed)} ${data.unit ?? "px"} a frame`],
  ];
  const headings = element("tr", ...["Band", "Mean", "Std. deviation"].map((text) => element("th", text)));
  const bands = data.bands.map((name, band) =>
    tableRow(name, figure(regions.mean(label, `mean${band}`)), figure(regions.deviation(label, band))),
  );
  const rows = facts.filter(Boolean).map((fact) => tableRow(...fact));
  return [title, element("table", ...rows), element("table", headings, ...bands)];
}

/** The whole number that was typed, or NaN. */
const typed = (field) => (/^\s*\d[\d,\s]*$/.test(field.value) ? Number(field.value.replace(/\D/g, "")) : NaN);

// The report of a budget: the heat map, and what the worst place is made of.

const RAMP = ["#101733", "#3b2a7a", "#8a2f86", "#d6456b", "#f98e52", "#fdeea0"];
const PART_COLOURS = ["#4a8df0", "#2fbf86", "#ffc14d", "#9d8cff", "#4fd1e8", "#f06ad8", "#8794ad"];

const { heat } = data;
const rows = heat.cells.length / heat.columns;
const held = new Set(data.held);
const cap = summary.cap_bytes ?? Infinity;
const coolest = heat.cells.reduce((least, bytes) => Math.min(least, bytes), summary.peak_bytes);

function heatColour(bytes) {
  const along = ((bytes - coolest) / (summary.peak_bytes - coolest || 1)) * (RAMP.length - 1);
  const step = Math.min(Math.floor(along), RAMP.length - 2);
  const channel = (colour, at) => parseInt(colour.slice(at, at + 2), 16);
  const [from, to, part] = [RAMP[step], RAMP[step + 1], along - step];
  return [1, 3, 5].map((at) => channel(from, at) * (1 - part) + channel(to, at) * part);
}

const heatPicture = (() => {
  const image = new ImageData(heat.columns, rows);
  heat.cells.forEach((bytes, cell) => image.data.set([...heatColour(bytes), 255], cell * 4));
  const canvas = element("canvas", { width: heat.columns, height: rows });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
})();

function heatAt(column, row) {
  const inside = column >= 0 && column < heat.columns && row >= 0 && row < rows;
  return inside ? heat.cells[row * heat.columns + column] : 0;
}

/** The sides of cells that part what is over the cap from what is not, in cells. */
const shoreline = [];
for (let row = 0; row <= rows; row++) {
  for (let column = 0; column <= heat.columns; column++) {
    const isOver = (across, down) => heatAt(column + across, row + down) > cap;
    if (isOver(0, 0) !== isOver(-1, 0)) shoreline.push([column, row, column, row + 1]);
    if (isOver(0, 0) !== isOver(0, -1)) shoreline.push([column, row, column + 1, row]);
  }
}

const OUTLINES = { plain: brush(null, "#0a0e1630"), held: brush(null, "#0a0e16a0") };
const map = new MapView({
  paint: paintBudget,
  onSelect: showLevel,
  prefers: (level) => scene.details[level] === 0,
  describe(x, z) {
    const [left, top, right] = heat.area;
    const cell = (right - left) / heat.columns;
    const bytes = heatAt(Math.floor((x - left) / cell), Math.floor((z - top) / cell));
    return bytes > 0 && element("b", { style: { color: INK.text } }, `${size(bytes)} · `);
  },
});

function paintBudget() {
  const [x, y, across, down] = map.toRectangle(heat.area);
  const cell = across / heat.columns;
  map.pen.imageSmoothingEnabled = false;
  map.pen.drawImage(heatPicture, x, y, across, down);
  map.paintLevels((level) => {
    const isDrawn = map.tier !== null || scene.details[level] === 0;
    return isDrawn && (held.has(level) ? OUTLINES.held : OUTLINES.plain);
  });
  map.stroke("#7fffe0", 1.5, [], (pen) => {
    for (const [x0, y0, x1, y1] of shoreline) {
      pen.moveTo(x + x0 * cell, y + y0 * cell);
      pen.lineTo(x + x1 * cell, y + y1 * cell);
    }
  });
  map.paintVolumes();
  map.paintViewer(summary.peak_at);
  const [left, top] = map.toScreen(summary.peak_at[0], summary.peak_at[2]);
  map.label(`worst place: ${size(summary.reached_bytes)}`, left, top + 22, "#ffffff");
}

function showLevel() {
  const level = map.selected;
  if (level < 0) {
    const { reached_bytes: reached, fresh_bytes: fresh } = summary;
    const lingering = fresh < reached &&
      ` A viewer that starts there holds ${size(fresh)}; the rest lingers from close by.`;
    const needs = `It needs ${size(reached)}, in ${counted(summary.levels, "level")}.`;
    fill($("panel"), [
      element("h3", {}, `The worst place is ${place(summary.peak_at)}`),
      element("p", { className: "dim" }, needs, lingering, " Click a level to see what it costs."),
    ]);
    return;
  }
  const [whole, own] = data.level_bytes[level];
  const parts = [
    { name: "its own", colour: PART_COLOURS[2], amount: own },
    { name: "shared with other levels", colour: PART_COLOURS[6], amount: whole - own },
  ];
  fill($("panel"), [
    levelHeading(level, held.has(level) && key(RAMP.at(-1), "held at the worst place")),
    section(`Alone it takes ${size(whole)}`, stackedBar(parts, size)),
    alsoHere(map, (other) => size(data.level_bytes[other][0])),
  ]);
}

function showAssets() {
  const colourOf = (kind) => {
    const rank = summary.parts.findIndex(({ name }) => name === kind);
    return PART_COLOURS[Math.min(rank, PART_COLOURS.length - 1)];
  };
  const parts = summary.parts.map(({ name, bytes }) => {
    return { name, colour: colourOf(name), amount: bytes };
  });
  fill($("parts"), stackedBar(parts, size));
  const lines = summary.assets.map(({ name, kind, bytes, users, level }) => {
    const value = [users > 1 && dim(counted(users, "level")), element("b", {}, size(bytes))];
    const line = row(name, value, () => map.visit(findLevel(level)));
    const style = { width: `${(100 * bytes) / summary.assets[0].bytes}%`, background: colourOf(kind) };
    line.append(element("div", { className: "meter", style }));
    return line;
  });
  fill($("assets"), lines);
}

function showBudgetHeader() {
  const { peak_bytes: peak, left_out: leftOut } = summary;
  const terms = [counted(levels.length, "level"), leftOut.length && `${count(leftOut.length)} left out`];
  const verdict = peak > cap ? [`${size(peak - cap)} over`, "bad"] : [`${size(cap - peak)} spare`, "good"];
  const reads = summary.disk_bytes_per_second > 0;
  const steepest = reads ? `the most at ${place(summary.disk_at.map(Math.round))}` : "nothing new";
  const facts = [
    ["Peak memory", size(peak), "no place needs more"],
    cap < Infinity && ["Against the cap", verdict[0], `of ${size(cap)}`, verdict[1]],
    [`Disk for ${summary.speed} m/s`, rate(summary.disk_bytes_per_second), steepest],
  ];
  showHeader("budget", terms, facts.filter((fact) => fact));
}

showBudgetHeader();
showLevel();
showAssets();
fill($("legend"), [
  dim("Memory for a viewer there, at the worst height:"),
  size(coolest),
  element("span", { className: "ramp", style: { background: `linear-gradient(90deg, ${RAMP})` } }),
  size(summary.peak_bytes),
  shoreline.length > 0 && key("#7fffe0", "edge of what is over the cap"),
]);
map.frame(heat.area);

// The levels and volumes of the map. A level is its index, and a box is [left, top, right, bottom].

const { scene } = data;
const levels = Array.from(scene.names.keys());
const ruleOf = (level) => scene.rules[scene.ruled_by[level]];

const union = (a, b) => [
  Math.min(a[0], b[0]),
  Math.min(a[1], b[1]),
  Math.max(a[2], b[2]),
  Math.max(a[3], b[3]),
];
const grown = (box, by) => box.map((edge, side) => (side < 2 ? edge - by : edge + by));
const longerSide = (box) => Math.max(box[2] - box[0], box[3] - box[1]);
const boxAround = (points) => points.map(([x, z]) => [x, z, x, z]).reduce(union);

/** Those with a place, the coarse and the large first, so that the rest are drawn over them. */
const placed = (() => {
  const sides = scene.boxes.map((box) => box && longerSide(box));
  const order = (a, b) => scene.details[b] - scene.details[a] || sides[b] - sides[a];
  return levels.filter((level) => scene.boxes[level]).sort(order);
})();

/** Their boxes end to end, which is quicker to walk. */
const placedEdges = new Float64Array(placed.length * 4);
placed.forEach((level, at) => placedEdges.set(scene.boxes[level], at * 4));

function convexHull(points) {
  const turn = (a, b, c) => (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]);
  const chain = (sorted) => {
    const kept = [];
    for (const point of sorted) {
      while (kept.length > 1 && turn(kept.at(-2), kept.at(-1), point) <= 0) kept.pop();
      kept.push(point);
    }
    return kept;
  };
  const sorted = [...points].sort((a, b) => a[0] - b[0] || a[1] - b[1]);
  return [...chain(sorted), ...chain(sorted.reverse())];
}

const volumes = scene.volumes.map((volume) => ({
  ...volume,
  outline: convexHull(volume.points),
  box: boxAround(volume.points),
}));

const mapBox = (() => {
  const boxes = [...placed.map((level) => scene.boxes[level]), ...volumes.map(({ box }) => box)];
  return boxes.length ? boxes.reduce(union) : [-50, -50, 50, 50];
})();

/** The ranges, in metres, that the most levels have; at most a few, the shortest first. */
const commonRanges = (() => {
  const users = new Map();
  for (const level of placed) {
    const range = ruleOf(level).range_cm / 100;
    if (range > 0) users.set(range, (users.get(range) ?? 0) + 1);
  }
  const commonest = [...users].sort((a, b) => b[1] - a[1]).slice(0, 5);
  return commonest.map(([range]) => range).sort((a, b) => a - b);
})();

/** A whole name wins over a part of one. It is -1 if there is neither. */
function findLevel(text) {
  const [exact, part] = [scene.names.indexOf(text), text.toLowerCase()];
  return exact >= 0 ? exact : scene.names.findIndex((name) => name.toLowerCase().includes(part));
}

/** The top of a level's panel. */
function levelHeading(level, badge) {
  const detail = scene.details[level];
  const about = [counted(scene.actors[level], "actor"), `loads ${ruleOf(level).text}`];
  if (detail > 0) about.push(`stand-in of tier ${detail}`);
  return [
    element("div", { className: "heading" }, element("h3", {}, scene.names[level]), badge),
    element("p", { className: "dim" }, about.join(" · ")),
  ];
}

/** The other levels that lie under the last click. */
function alsoHere(map, describe) {
  const others = map.stack.filter((level) => level !== map.selected).slice(0, 12);
  const rows = others.map((level) => row(scene.names[level], describe(level), () => map.select(level)));
  return rows.length > 0 && section("Also here", element("ul", {}, rows));
}

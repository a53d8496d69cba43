// The report of a flight: the header, the map's colours, and play.

const STAND_IN = "#17494a";
const BRUSHES = {
  ground: brush(LOOKS[UNLOADED].colour, "#27324a"),
  standIn: brush(STAND_IN, "#1f6160"),
  solid: LOOKS.map(({ colour }) => brush(colour, `${colour}90`)),
  late: LOOKS.map(({ colour }) => brush(colour, "#ff2038", 3)),
  hollow: LOOKS.map(({ colour }) => brush(null, colour)),
};

const timeline = new Timeline();
const map = new MapView({
  paint: paintFlight,
  onSelect: () => panel.update(),
  prefers: (level) => timeline.looks[level] !== UNLOADED && !isBackstage(level),
});
const panel = new FlightPanel(timeline, map, pauseAt);
const charts = makeCharts(timeline, pauseAt);

/** With all tiers drawn, a stand-in is filled only if it is shown, and so hides no finer level. */
const isUnderlay = (level) => map.tier === null && scene.details[level] > 0;
const isBackstage = (level) => isUnderlay(level) && timeline.looks[level] === HIDDEN;

function brushOf(level) {
  const look = timeline.looks[level];
  if (look === UNLOADED || isBackstage(level)) return null;
  if (isUnderlay(level)) return look === VISIBLE ? BRUSHES.standIn : BRUSHES.hollow[look];
  return (timeline.late[level] ? BRUSHES.late : BRUSHES.solid)[look];
}

function paintFlight() {
  map.paintLevels((level) => !isUnderlay(level) && BRUSHES.ground, brushOf);
  map.paintVolumes();
  const route = (until) => (pen) => {
    for (const track of tracks) {
      const points = track.filter(({ time }) => time <= until).map(({ at }) => map.toScreen(at[0], at[2]));
      if (points.length === 0) break;
      pen.rect(points[0][0] - 1, points[0][1] - 1, 2, 2);
      pen.moveTo(...points[0]);
      points.forEach((point) => pen.lineTo(...point));
    }
  };
  map.stroke("#ffffff40", 1.5, [], route(Infinity));
  map.stroke("#ffffff", 2, [], route(timeline.time));
  map.paintViewer(timeline.sample.at);
  showLegend();
}

function showLegend() {
  const entries = [...LOOKS, { name: "stand-in shown", colour: STAND_IN }];
  const totals = entries.map(() => 0);
  for (const level of levels) {
    const look = timeline.looks[level];
    if (map.shows(level)) totals[look === VISIBLE && isUnderlay(level) ? LOOKS.length : look]++;
  }
  const keys = entries.map(({ name, colour }, look) => {
    const node = key(colour, name, count(totals[look]));
    node.classList.toggle("none", totals[look] === 0);
    return looksSeen.has(look) && node;
  });
  const cut = data.cut_at !== null && `The map stops at ${seconds(data.cut_at)}: too much happened.`;
  fill($("legend"), keys, cut && element("span", { className: "bad" }, cut));
}

const looksSeen = new Set([UNLOADED]);
for (const { level, look } of events) {
  looksSeen.add(look);
  if (look === VISIBLE && scene.details[level] > 0) looksSeen.add(LOOKS.length);
}

function show(time) {
  timeline.seek(time);
  const { moving, late } = timeline.sample;
  const doing = late ? `${counted(late, "level")} late` : moving ? "moving" : "waiting";
  $("time").value = timeline.time;
  fill($("clock"), element("span", { className: late ? "bad" : "dim" }, `${doing} · `), [
    seconds(timeline.time),
    dim(` of ${seconds(duration)}`),
  ]);
  [map, ...charts].forEach((surface) => surface.refresh());
  panel.update();
}

/** The pending animation frame, while it plays. */
let playing = null;

function pauseAt(time) {
  cancelAnimationFrame(playing);
  playing = null;
  fill($("play"), "Play");
  show(time);
}

function play() {
  if (timeline.time >= duration) show(0);
  fill($("play"), "Pause");
  let last = null;
  const step = (now) => {
    show(timeline.time + (now - (last ?? now)) * 1e3 * Number($("pace").value));
    map.reveal(timeline.sample.at[0], timeline.sample.at[2]);
    last = now;
    if (timeline.time < duration) playing = requestAnimationFrame(step);
    else pauseAt(duration);
  };
  playing = requestAnimationFrame(step);
}

function showFlightHeader() {
  const { disk, frame_ms: frames, late_frames: late, shortfall_bytes: short } = summary;
  const terms = [
    counted(levels.length, "level"),
    `${span(duration)}${summary.simulated ? " of virtual time" : ""}`,
    disk && `disk of ${disk.megabytes_per_second} MB/s, ${disk.seek_ms} ms`,
  ];
  const failed = summary.levels_failed;
  const capped = short ? `the cap was ${size(short)} short` : `cap ${size(summary.cap_bytes)}`;
  const loaded = count(summary.levels_loaded);
  // The charts end before the world closes.
  const inClosing = frames.max * 1e3 > largest(samples.map(({ spent }) => spent)) + 1;
  const worst = `worst ${span(frames.max * 1e3)}${inClosing ? ", closing" : ""}`;
  showHeader("flight", terms, [
    ["Late frames", count(late), `of ${count(summary.moving_frames)} moving`, late ? "bad" : "good"],
    ["Frame time, p99", span(frames.p99 * 1e3), worst],
    ["Peak memory", size(summary.peak_bytes), capped, short ? "bad" : ""],
    ["First view", span(summary.first_ready_ms * 1e3), `${size(summary.bytes_read)} read in all`],
    failed
      ? ["Levels failed", count(failed), `${loaded} loaded`, "bad"]
      : ["Levels loaded", loaded, "none failed"],
  ]);
}

/** The most telling moment: the latest, else a busy one well under way, else the fullest. */
function openingTime() {
  const moving = samples.filter((sample) => sample.moving);
  const most = (some, score) => some.reduce((a, b) => (score(b) >= score(a) ? b : a)).time;
  if (moving.some(({ late }) => late)) return most(moving, ({ late }) => late);
  if (moving.length) return most(moving.slice(moving.length >> 1), ({ levels }) => levels);
  return most(samples, ({ memory, levels }) => memory[0] / (1 + levels));
}

showFlightHeader();
$("time").max = duration;
$("time").oninput = ({ target }) => pauseAt(Number(target.value));
$("time").onkeydown = (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!step) return;
  event.preventDefault();
  pauseAt(samples[clamp(sampleIndexAt(timeline.time) + step, 0, samples.length - 1)].time);
};
$("play").onclick = () => (playing === null ? play() : pauseAt(timeline.time));
$("pace").value = duration < 0.3e6 ? 0.02 : duration < 1.5e6 ? 0.1 : duration > 90e6 ? 4 : 1;
show(openingTime());

// A short flight over a wide map would be a speck.
const flownBox = grown(boxAround(samples.map(({ at }) => [at[0], at[2]])), commonRanges[0] ?? 0);
const isSpeck = longerSide(flownBox) < longerSide(mapBox) / 8;
map.frame(isSpeck ? grown(flownBox, longerSide(flownBox) / 2 + 5) : mapBox);
map.reveal(timeline.sample.at[0], timeline.sample.at[2]);

// The flight as it was recorded, and how every level stood at any time of it, in microseconds.

const LOOKS = [
  { name: "unloaded", colour: "#1a2233" },
  { name: "queued", colour: "#9d8cff" },
  { name: "loading", colour: "#ffc14d" },
  { name: "loaded, hidden", colour: "#4a8df0" },
  { name: "spawning", colour: "#d4fa7a" },
  { name: "visible", colour: "#2fbf86" },
  { name: "despawning", colour: "#8794ad" },
  { name: "does not fit", colour: "#f06ad8" },
  { name: "failed", colour: "#ff4d5e" },
];
const [UNLOADED, HIDDEN, VISIBLE] = [0, 3, 5];

const { samples } = data;
const duration = Math.max(samples.at(-1).time, 1);
const events = data.events.map(([time, level, look, late, note]) => ({ time, level, look, late, note }));

/** How many of these, which are in order of time, have happened by `time`. */
function countUpTo(items, time) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (items[middle].time <= time) low = middle + 1;
    else high = middle;
  }
  return low;
}

const sampleIndexAt = (time) => Math.max(countUpTo(samples, time) - 1, 0);

class Timeline {
  time = 0;
  /** By level: the index of its latest event, or -1. */
  #latest = new Int32Array(levels.length).fill(-1);
  /** By event: the one before it of the same level, which makes going back as quick as going on. */
  #earlier = new Int32Array(events.length);
  #done = events.length;
  looks = new Uint8Array(levels.length);
  late = new Uint8Array(levels.length);

  constructor() {
    events.forEach(({ level }, index) => {
      this.#earlier[index] = this.#latest[level];
      this.#set(level, index);
    });
  }

  #set(level, index) {
    this.#latest[level] = index;
    this.looks[level] = index < 0 ? UNLOADED : events[index].look;
    this.late[level] = index < 0 ? 0 : events[index].late;
  }

  seek(time) {
    this.time = clamp(time, 0, duration);
    const done = countUpTo(events, this.time);
    for (; this.#done < done; this.#done++) this.#set(events[this.#done].level, this.#done);
    while (this.#done > done) this.#set(events[--this.#done].level, this.#earlier[this.#done]);
  }

  get sample() {
    return samples[sampleIndexAt(this.time)];
  }

  latestEvent(level) {
    return events[this.#latest[level]];
  }
}

/** Every time that a level began to load, each with its events, the slowest first. */
const loads = (() => {
  const all = data.loads.map(([level, time, ...timings]) => {
    return { level, time, timings, total: sum(timings), events: [] };
  });
  // Loads are listed in the order in which they began, and each ends by being unloaded.
  const open = new Map();
  let next = 0;
  for (const event of events) {
    if (!open.has(event.level)) open.set(event.level, all[next++]);
    open.get(event.level).events.push(event);
    if (event.look === UNLOADED) open.delete(event.level);
  }
  return all.sort((a, b) => b.total - a.total);
})();

/** Where the viewer went: runs of samples, each begun by a jump. */
const tracks = (() => {
  const runs = [];
  samples.forEach((sample, index) => {
    const before = samples[index - 1];
    const stayed = before?.at.every((number, axis) => number === sample.at[axis]);
    if (stayed) return;
    if (before && sample.moving) runs.at(-1).push(sample);
    else runs.push([sample]);
  });
  return runs;
})();

/** Bytes a second, over the last thirtieth of the flight. The map was read before it began. */
const throughputs = samples.map(({ time, read }) => {
  const period = Math.min(duration / 30, 2e6);
  const start = samples[sampleIndexAt(time - period)];
  return ((read - start.read) * 1e6) / Math.max(time - start.time, period);
});

// The panel beside a flight's map: one level's story, or else the levels worth a look.

const STAGES = [
  { name: "queued for room", colour: "#9d8cff" },
  { name: "reading", colour: "#ffc14d" },
  { name: "uploading", colour: "#4fd1e8" },
  { name: "spawning", colour: "#d4fa7a" },
];
const MOST_ROWS = 8;

const lookKey = (look) => key(LOOKS[look].colour, LOOKS[look].name);

function stagesBar(timings) {
  return stackedBar(STAGES.map((stage, index) => ({ ...stage, amount: timings[index] })), span);
}

function sentences(title, texts, className = "") {
  const items = texts.filter((text) => text).map((text) => element("li", {}, text));
  return items.length > 0 && section(title, element("ul", { className: `reasons ${className}` }, items));
}

class FlightPanel {
  /** What was last shown. Filling the panel again would take a button from under a click. */
  #shown = [];

  constructor(timeline, map, seek) {
    Object.assign(this, { timeline, map, seek });
  }

  update() {
    const { selected, stack } = this.map;
    const shown = [selected, stack, ...[selected, ...stack].map((l) => this.timeline.latestEvent(l))];
    if (shown.every((part, index) => part === this.#shown[index])) return;
    this.#shown = shown;
    fill($("panel"), selected < 0 ? this.#overview() : this.#story(selected));
  }

  #overview() {
    const list = (title, all, value, moment) => {
      const rows = all.slice(0, MOST_ROWS).map((load) =>
        row(scene.names[load.level], value(load), () => {
          this.seek(moment(load).time);
          this.map.visit(load.level);
        }),
      );
      return rows.length > 0 && section(title, element("ul", {}, rows));
    };
    const troubled = (title, test) => {
      const all = loads.filter((load) => load.events.some(test));
      const moment = (load) => load.events.find(test);
      return list(`${title} (${count(all.length)})`, all, (load) => dim(seconds(moment(load).time)), moment);
    };
    const named = (name) => (event) => LOOKS[event.look].name === name;
    const arrival = (load) => load.events.find(named("visible")) ?? load.events[0];
    const means = STAGES.map((_, stage) => sum(loads.map((l) => l.timings[stage])) / loads.length);
    const hint = "Click a level to see why it was wanted. Drag to pan, and scroll to zoom.";
    return [
      element("h3", {}, "The whole flight"),
      element("p", { className: "dim" }, hint),
      loads.length > 0 && section("Where the mean load's time went", stagesBar(means)),
      troubled("Failed", named("failed")),
      troubled("Late", (event) => event.late),
      troubled("Did not fit", named("does not fit")),
      list("Slowest loads", loads, (load) => span(load.total), arrival),
    ];
  }

  #story(level) {
    const own = loads.filter((load) => load.level === level).sort((a, b) => a.time - b.time);
    const now = this.timeline.latestEvent(level);
    const load = own.find((load) => load.events.includes(now)) ?? own[0];
    const inPlay = now && now.look !== UNLOADED;
    const note = inPlay ? data.notes[now.note] : { reasons: [], caps: [] };
    const first = load && data.notes[load.events[0].note].reasons;
    const never = "No viewer came within its range or its volumes, or its layers held it back.";
    return [
      levelHeading(level, lookKey(this.timeline.looks[level])),
      now?.late > 0 && element("p", { className: "bad" }, "Late: within half its range, and not visible."),
      load
        ? sentences(`Why it was wanted, at ${seconds(load.time)}`, first)
        : sentences("Never loaded", [never]),
      inPlay && String(note.reasons) !== String(first) &&
        sentences(`Why, at ${seconds(now.time)}`, note.reasons.length ? note.reasons : ["nothing wants it"]),
      sentences("What caps it", note.caps),
      sentences("What it waits for", [note.wait]),
      sentences("Why it failed", [note.error], "bad"),
      load && section(`Where its ${span(load.total)} went`, stagesBar(load.timings)),
      load && this.#history(own.flatMap((load) => load.events), now),
      alsoHere(this.map, (other) => lookKey(this.timeline.looks[other])),
    ];
  }

  #history(all, now) {
    const from = clamp(all.indexOf(now) - MOST_ROWS, 0, Math.max(all.length - 2 * MOST_ROWS, 0));
    const rows = all.slice(from, from + 2 * MOST_ROWS).map((event) => {
      const { colour, name } = LOOKS[event.look];
      const { wait } = data.notes[event.note];
      const stage = name === "loading" && wait && dim(`: ${wait}`);
      const label = [swatch(colour), name, event.late > 0 && ", late", stage];
      const line = row(label, dim(seconds(event.time)), () => this.seek(event.time));
      line.firstChild.ariaCurrent = String(event === now);
      return line;
    });
    return section("History", element("ul", {}, rows));
  }
}

// The charts under the slider. They share its time, and a click on one moves it.

const seconds = (micros) => `${(micros / 1e6).toFixed(duration < 10e6 ? 3 : 2)} s`;

class Chart extends Surface {
  static #BELOW = 15;
  #columns = [];

  /**
   * `series` are `{ name, colour, values }`, with a value for each sample; they are `stacked` or
   * overlaid. `limit` is `{ name, value }`, and `unit` the step that the axis is rounded in.
   */
  constructor(timeline, seek, { title, series, stacked, limit, format, unit = () => 1 }) {
    super(element("canvas", { ariaLabel: title }));
    Object.assign(this, { timeline, series, limit, format });
    this.tops = series.map(({ values }, layer) => {
      const below = stacked ? series.slice(0, layer) : [];
      return values.map((value, index) => value + sum(below.map((other) => other.values[index])));
    });
    const peak = largest(this.tops.map(largest));
    // A limit far above the peak would flatten all that there is to see.
    const most = Math.max(peak, limit?.value <= 6 * peak || !peak ? (limit?.value ?? 0) : 0) || 1;
    const step = roundUp(most / unit(most) / 4) * unit(most);
    this.ticks = [1, 2, 3, 4].map((times) => times * step).filter((tick) => tick <= most * 1.05);
    this.top = most * 1.22;

    this.keys = element("div", { className: "keys" });
    const far = limit?.value > this.top && dim(` · ${limit.name} ${format(limit.value)}`);
    const parts = [element("figcaption", {}, title, far), this.keys];
    const frame = element("div", { className: "frame" }, this.canvas);
    $("charts").append(element("figure", { className: "card" }, parts, frame));
    this.canvas.onpointerdown = this.canvas.onpointermove = (event) => {
      if (event.buttons === 0) return;
      this.canvas.setPointerCapture(event.pointerId);
      seek((event.offsetX / this.width) * duration);
    };
  }

  /** For each pixel across, the worst of its samples, so that no spike is lost. */
  #measure() {
    const { width } = this;
    this.#columns = Array.from({ length: width }, (_, x) => {
      const first = Math.min(countUpTo(samples, (x / width) * duration), samples.length - 1);
      const end = Math.max(countUpTo(samples, ((x + 1) / width) * duration), first + 1);
      const own = samples.slice(first, end);
      return {
        tops: this.tops.map((values) => largest(values.slice(first, end))),
        shade: own.some((s) => s.late) ? "#ff4d5e30" : !own.some((s) => s.moving) && "#93a0b81c",
      };
    });
  }

  draw() {
    const { pen, width, series, limit, format } = this;
    if (this.#columns.length !== width) this.#measure();
    const floor = this.height - Chart.#BELOW;
    const y = (value) => floor * (1 - value / this.top);
    const level = (value) => () => [0, width].forEach((x) => pen.lineTo(x, Math.round(y(value)) + 0.5));

    this.#columns.forEach(({ shade }, x) => {
      pen.fillStyle = shade || "transparent";
      pen.fillRect(x, 0, 1, floor);
    });
    [0, ...this.ticks].forEach((tick) => this.stroke(INK.line, 1, [], level(tick)));
    for (let layer = series.length - 1; layer >= 0; layer--) {
      pen.beginPath();
      pen.moveTo(0, floor);
      this.#columns.forEach(({ tops }, x) => [x, x + 1].forEach((at) => pen.lineTo(at, y(tops[layer]))));
      pen.lineTo(width, floor);
      pen.fillStyle = series[layer].colour;
      pen.fill();
    }
    this.ticks.forEach((tick) => this.label(format(tick), 3, y(tick) - 3, INK.dim, "left"));
    if (limit?.value <= this.top) {
      this.stroke(INK.bad, 1, [4, 3], level(limit.value));
      const above = Math.max(y(limit.value) - 4, 10);
      this.label(`${limit.name} ${format(limit.value)}`, width - 3, above, INK.bad, "right");
    }
    this.label("0", 0, this.height - 2, INK.dim, "left");
    this.label(span(duration), width, this.height - 2, INK.dim, "right");

    const now = (this.timeline.time / duration) * width;
    this.stroke("#ffffff", 1.5, [], () => [0, floor].forEach((at) => pen.lineTo(now, at)));
    const index = sampleIndexAt(this.timeline.time);
    fill(this.keys, series.map(({ name, colour, values }) => key(colour, name, format(values[index]))));
  }
}

function makeCharts(timeline, seek) {
  const of = (name, colour, value) => ({ name, colour, values: samples.map(value) });
  const charts = [
    {
      title: "Frame time",
      series: [of("streaming", "#4a8df0", (sample) => sample.spent)],
      limit: { name: "budget", value: summary.frame_budget_ms * 1e3 },
      format: span,
    },
    {
      title: "Memory",
      series: [
        of("live", "#2fbf86", (sample) => sample.memory[0]),
        of("garbage", "#8794ad", (sample) => sample.memory[1]),
        of("cache", "#33415e", (sample) => sample.memory[2]),
      ],
      stacked: true,
      limit: { name: "cap", value: summary.cap_bytes },
      format: size,
      unit: (bytes) => 1024 ** Math.floor(Math.log2(bytes) / 10),
    },
    {
      title: "Queue depth",
      series: [
        of("levels", "#9d8cffd8", (sample) => sample.levels),
        of("loader jobs", "#ffc14d", (sample) => sample.jobs),
      ],
      format: brief,
    },
    {
      title: "Throughput",
      series: [of("read", "#4fd1e8", (_, index) => throughputs[index])],
      limit: summary.disk ? { name: "disk", value: summary.disk.megabytes_per_second * 1e6 } : undefined,
      format: rate,
    },
  ];
  return charts.map((chart) => new Chart(timeline, seek, chart));
}

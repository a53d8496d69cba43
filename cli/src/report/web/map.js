// The map from above, with X to the right and Z down: panning, zooming, picking and painting.

class MapView extends Surface {
  /** The level in the panel, or -1. */
  selected = -1;
  /** The levels under the last click. */
  stack = [];
  /** The one detail to draw, or null for all. */
  tier = null;
  #centre = [0, 0];
  #scale = 1;
  /** The box to keep in view as the window changes, until the user takes over. */
  #framed = null;
  #layer = document.createElement("canvas").getContext("2d");
  #image = null;

  /**
   * `page` has `paint()`; `onSelect()`; `prefers(level)`, for a click on several; and
   * `describe(x, z)`, for the pointer.
   */
  constructor(page) {
    super($("map"));
    this.page = page;
    this.#listenToPointer();
    this.#listenToTools();
  }

  toScreen(x, z) {
    const [across, down] = [x - this.#centre[0], z - this.#centre[1]];
    return [this.width / 2 + across * this.#scale, this.height / 2 + down * this.#scale];
  }

  toWorld(x, y) {
    const [across, down] = [x - this.width / 2, y - this.height / 2];
    return [this.#centre[0] + across / this.#scale, this.#centre[1] + down / this.#scale];
  }

  /** As x, y, width and height. */
  toRectangle([left, top, right, bottom]) {
    return [...this.toScreen(left, top), (right - left) * this.#scale, (bottom - top) * this.#scale];
  }

  frame(box) {
    this.#framed = box;
    this.#fit();
    this.refresh();
  }

  #fit() {
    const [left, top, right, bottom] = this.#framed;
    const [across, down] = [right - left, bottom - top].map((side) => clamp(side, 1, 1e300));
    this.#scale = 0.94 * Math.min(this.width / across, this.height / down);
    this.#centre = [left / 2 + right / 2, top / 2 + bottom / 2];
  }

  /** Moves the map by some pixels. */
  pan(x, y) {
    this.#centre = this.toWorld(this.width / 2 - x, this.height / 2 - y);
    this.#framed = null;
    this.refresh();
  }

  zoom(factor, x = this.width / 2, y = this.height / 2) {
    const fixed = this.toWorld(x, y);
    this.#scale = clamp(this.#scale * factor, 1e-300, 1e4);
    const moved = this.toScreen(...fixed);
    this.pan(x - moved[0], y - moved[1]);
  }

  /** Centres a place if it is out of sight. */
  reveal(x, z) {
    const [left, top] = this.toScreen(x, z);
    if (left < 0 || top < 0 || left > this.width || top > this.height) {
      this.pan(this.width / 2 - left, this.height / 2 - top);
    }
  }

  select(level) {
    this.selected = level;
    this.page.onSelect();
    this.refresh();
  }

  /** Selects a level, and brings it to the middle at a size that can be seen. */
  visit(level) {
    const box = scene.boxes[level];
    if (box) this.frame(grown(box, Math.max(3 * longerSide(box), ruleOf(level).range_cm / 100, 5)));
    this.stack = [];
    this.select(level);
  }

  shows(level) {
    return this.tier === null || scene.details[level] === this.tier;
  }

  #pick(x, y) {
    const [[left, top], [right, bottom]] = [this.toWorld(x - 2, y - 2), this.toWorld(x + 2, y + 2)];
    const [across, down] = this.toWorld(x, y);
    const touching = (l, t, r, b) => (level) => {
      const box = scene.boxes[level];
      return box[0] <= r && box[1] <= b && box[2] >= l && box[3] >= t && this.shows(level);
    };
    const near = placed.filter(touching(left, top, right, bottom)).reverse();
    const under = near.filter(touching(across, down, across, down));
    // A level that is too small to hit exactly can be hit nearly.
    const isSpeck = (level) => longerSide(scene.boxes[level]) * this.#scale < 4;
    this.stack = under.some(isSpeck) ? under : near.filter((l) => isSpeck(l) || under.includes(l));
    if (this.stack.length === 0) this.stack = near;
    this.select(this.stack.find(this.page.prefers) ?? this.stack[0] ?? -1);
  }

  #listenToPointer() {
    const { canvas } = this;
    let drag = null;
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      drag = { x: event.offsetX, y: event.offsetY, moved: false };
    };
    canvas.onpointermove = ({ offsetX: x, offsetY: y }) => {
      if (drag && (drag.moved || Math.hypot(x - drag.x, y - drag.y) > 3)) {
        this.pan(x - drag.x, y - drag.y);
        drag = { x, y, moved: true };
      }
      const [across, down] = this.toWorld(x, y);
      const where = `X ${place([across])}, Z ${place([down])}`;
      fill($("pointer"), this.page.describe?.(across, down), where);
    };
    canvas.onpointerup = (event) => {
      if (drag && !drag.moved) this.#pick(event.offsetX, event.offsetY);
      drag = null;
    };
    canvas.onpointercancel = () => (drag = null);
    canvas.onpointerleave = () => fill($("pointer"));
    canvas.onwheel = (event) => {
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
      this.zoom(2 ** (-clamp(pixels, -300, 300) / 300), event.offsetX, event.offsetY);
    };
  }

  #listenToTools() {
    const keys = {
      ArrowLeft: () => this.pan(60, 0),
      ArrowRight: () => this.pan(-60, 0),
      ArrowUp: () => this.pan(0, 60),
      ArrowDown: () => this.pan(0, -60),
      "+": () => this.zoom(1.6),
      "-": () => this.zoom(1 / 1.6),
      Escape: () => this.select(-1),
    };
    this.canvas.onkeydown = (event) => {
      if (!Object.hasOwn(keys, event.key) || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      keys[event.key]();
    };
    $("zoom-in").onclick = keys["+"];
    $("zoom-out").onclick = keys["-"];
    $("fit").onclick = () => this.frame(mapBox);
    $("find").oninput = ({ target }) => {
      const level = target.value ? findLevel(target.value) : -1;
      target.ariaInvalid = String(level < 0 && target.value !== "");
      if (level < 0) this.select(-1);
      else this.visit(level);
    };

    const tiers = [...new Set(scene.details)].sort((a, b) => a - b);
    const option = (tier) => new Option(tier ? `Stand-ins of tier ${tier}` : "Full detail", tier);
    fill($("tier"), new Option("All tiers", ""), tiers.map(option)).hidden = tiers.length < 2;
    $("tier").onchange = ({ target }) => {
      this.tier = target.value === "" ? null : Number(target.value);
      this.refresh();
    };
  }

  draw() {
    if (this.#framed) this.#fit();
    this.page.paint();
    const box = scene.boxes[this.selected];
    if (box) {
      const [x, y, across, down] = this.toRectangle(box);
      const outline = (pen) => pen.rect(x - 1, y - 1, across + 2, down + 2);
      this.stroke(INK.page, 4, [], outline);
      this.stroke("#ffffff", 2, [], outline);
    }
    const length = roundUp(60 / this.#scale);
    const [left, right, y] = [14, 14 + length * this.#scale, this.height - 12];
    const ruler = [[left, y - 4], [left, y], [right, y], [right, y - 4]];
    this.stroke(INK.dim, 1, [], (pen) => ruler.forEach((point) => pen.lineTo(...point)));
    this.label(metres(length), (left + right) / 2, y - 6, INK.dim);
  }

  /** Paints every level once for each pass, which gives its brush or nothing. */
  paintLevels(...passes) {
    const { width, height } = this.canvas;
    if (this.#image?.width !== width || this.#image.height !== height) {
      Object.assign(this.#layer.canvas, { width, height });
      this.#image = new ImageData(width, height);
    }
    const raster = new Raster(this.#image, this.toWorld(0, 0), this.#scale * devicePixelRatio);
    for (const brushOf of passes) {
      for (let at = 0; at < placed.length; at++) {
        const paint = this.shows(placed[at]) && brushOf(placed[at]);
        if (paint) raster.level(at, paint);
      }
    }
    this.#layer.putImageData(this.#image, 0, 0);
    this.pen.drawImage(this.#layer.canvas, 0, 0, width / devicePixelRatio, height / devicePixelRatio);
  }

  paintVolumes() {
    for (const { name, enabled, outline, box } of volumes) {
      const [x, y, across, down] = this.toRectangle(box);
      const unseen = x > this.width || y > this.height || x + across < 0 || y + down < 0;
      if (unseen || across + down < 6) continue;
      const colour = enabled ? "#7fe3ff" : INK.dim;
      const trace = (pen) => outline.forEach((point) => pen.lineTo(...this.toScreen(...point)));
      this.stroke(colour, 1, across + down < 1e4 ? [3, 3] : [], trace);
      if (across > 60) this.label(name.slice(0, 40), x + across / 2, y - 4, colour);
    }
  }

  /** A viewer, with a ring for each common range. */
  paintViewer([across, , down]) {
    const [x, y] = this.toScreen(across, down);
    const circle = (radius) => (pen) => pen.arc(x, y, radius, 0, 2 * Math.PI);
    let labelled = 0;
    for (const range of commonRanges) {
      const radius = range * this.#scale;
      if (radius < 8 || radius > 1e4) continue;
      this.stroke("#0a0e1660", 3, [], circle(radius));
      this.stroke("#ffffffe0", 1.25, [6, 5], circle(radius));
      if (radius < labelled + 18) continue;
      this.label(metres(range), x, y - radius - 5, INK.text);
      labelled = radius;
    }
    this.stroke(INK.page, 9, [], circle(3.5));
    this.stroke("#ffffff", 5, [], circle(2.5));
  }
}

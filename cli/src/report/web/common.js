// The page's data, and the means to show it. A report's scripts are joined into one module.

const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const { summary } = data;

const INK = { page: "#0a0e16", line: "#263149", text: "#e6ebf5", dim: "#93a0b8", bad: "#ff6b7a" };
const FONT = `11px ${getComputedStyle(document.body).fontFamily}`;

/** Strings become text nodes, so that no name from the user's files is ever read as markup. */
function element(tag, { style = {}, ...properties }, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  Object.assign(node.style, style);
  return fill(node, children);
}

function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child));
  return node;
}

const dim = (...text) => element("span", { className: "dim" }, text);
const swatch = (background) => element("span", { className: "swatch", style: { background } });
const section = (title, ...body) => [element("h2", {}, title), body];

function key(colour, label, value) {
  const figure = value && [" ", element("b", {}, value)];
  return element("span", { className: "key" }, swatch(colour), label, figure);
}

/** A line of a list, which does something when clicked. */
function row(label, value, onclick) {
  const name = element("span", { className: "label" }, label);
  const button = element("button", { className: "row", onclick, title: name.textContent });
  return element("li", {}, fill(button, name, value));
}

/** One bar of `{ name, colour, amount }` parts, and their keys. */
function stackedBar(parts, format) {
  const total = sum(parts.map((part) => part.amount));
  const pieces = parts
    .filter((part) => part.amount > 0)
    .map(({ colour, amount }) => ({ flex: `${(100 * amount) / total} 0 2px`, background: colour }))
    .map((style) => element("span", { style }));
  const keys = parts.map(({ name, colour, amount }) => key(colour, name, format(amount)));
  return [element("div", { className: "bar" }, pieces), element("div", { className: "keys" }, keys)];
}

/** Each fact is a label, a value, a note, and perhaps "good" or "bad". */
function showHeader(kind, terms, facts) {
  document.title = `${summary.map}: farfield ${kind}`;
  fill($("kind"), kind);
  fill($("name"), summary.map);
  fill($("terms"), terms.filter((term) => term).join(" · "));
  const tiles = facts.map(([label, value, note, tone = ""]) => [
    element("dt", {}, label),
    element("dd", { className: `value ${tone}` }, value),
    element("dd", { className: "dim" }, note),
  ]);
  fill($("facts"), tiles.map((tile) => element("div", {}, tile)));
}

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const largest = (numbers) => numbers.reduce((most, number) => Math.max(most, number), 0);
const clamp = (number, least, most) => Math.min(Math.max(number, least), most);

const count = (number) => Math.round(number).toLocaleString("en");
const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const brief = (number) => (number >= 100 ? count(number) : String(+number.toPrecision(3)));
const metres = (length) => (length >= 1000 ? `${brief(length / 1000)} km` : `${brief(length)} m`);
const place = (at) => at.map((number) => +number.toFixed(1)).join(", ");
const rate = (bytesPerSecond) => `${brief(bytesPerSecond / 1e6)} MB/s`;

function span(micros) {
  if (micros < 100) return `${Math.round(micros)} µs`;
  return micros < 1e6 ? `${brief(micros / 1e3)} ms` : `${brief(micros / 1e6)} s`;
}

function size(bytes) {
  const power = clamp(Math.floor(Math.log2(bytes) / 10), 0, 4);
  const number = +(bytes / 1024 ** power).toFixed(power ? 1 : 0);
  return `${number} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

/** The least of 1, 2 and 5 times a power of ten that is at least `number`. */
function roundUp(number) {
  const power = 10 ** Math.floor(Math.log10(number));
  return [1, 2, 5, 10].find((step) => step * power >= number) * power;
}

/** A canvas that is as sharp as the screen, and is drawn at most once a frame, in CSS pixels. */
class Surface {
  #due = null;

  constructor(canvas) {
    this.canvas = canvas;
    this.pen = canvas.getContext("2d");
    new ResizeObserver(() => this.#redraw()).observe(canvas);
  }

  get width() {
    return Math.max(this.canvas.clientWidth, 1);
  }

  get height() {
    return Math.max(this.canvas.clientHeight, 1);
  }

  refresh() {
    this.#due ??= requestAnimationFrame(() => this.#redraw());
  }

  #redraw() {
    cancelAnimationFrame(this.#due);
    this.#due = null;
    const { canvas, pen } = this;
    const [across, down] = [this.width, this.height].map((n) => Math.ceil(n * devicePixelRatio));
    if (canvas.width !== across || canvas.height !== down) {
      [canvas.width, canvas.height] = [across, down];
    }
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, this.width + 1, this.height + 1);
    pen.font = FONT;
    this.draw();
  }

  /** Strokes whatever path `trace` makes. */
  stroke(colour, width, dashes, trace) {
    const { pen } = this;
    Object.assign(pen, { strokeStyle: colour, lineWidth: width, lineJoin: "round" });
    pen.setLineDash(dashes);
    pen.beginPath();
    trace(pen);
    pen.stroke();
    pen.setLineDash([]);
  }

  /** With a dark rim, so that it can be read on anything. */
  label(text, x, y, colour, textAlign = "center") {
    Object.assign(this.pen, { textAlign, fillStyle: colour, strokeStyle: INK.page, lineWidth: 3 });
    this.pen.strokeText(text, x, y);
    this.pen.fillText(text, x, y);
  }
}

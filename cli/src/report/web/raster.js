// Writes levels' boxes straight into pixels, which spares a call to the canvas for each of 100,000.

/** A colour such as "#rrggbb" or "#rrggbbaa", as one pixel of an ImageData. */
function pixel(colour) {
  const bytes = `${colour}ff`.slice(1, 9).match(/../g).map((pair) => parseInt(pair, 16));
  return new Int32Array(Uint8Array.from(bytes).buffer)[0];
}

/** How a box is drawn. It is hollow without a `body`. */
const brush = (body, edge, rim = 1) => ({ body: body && pixel(body), edge: pixel(edge), rim });

class Raster {
  /** Clears `image`, whose top left corner is at `west` and `north`, at `scale` pixels a metre. */
  constructor({ width, height, data }, [west, north], scale) {
    Object.assign(this, { width, height, west, north, scale });
    this.pixels = new Int32Array(data.buffer).fill(0);
  }

  /** Draws `placed[at]`, at least two pixels wide. One too small for an edge gets none. */
  level(at, { body, edge, rim }) {
    const { width, height, west, north, scale } = this;
    const left = Math.floor((placedEdges[at * 4] - west) * scale);
    const top = Math.floor((placedEdges[at * 4 + 1] - north) * scale);
    const right = Math.max(Math.floor((placedEdges[at * 4 + 2] - west) * scale), left + 2);
    const bottom = Math.max(Math.floor((placedEdges[at * 4 + 3] - north) * scale), top + 2);
    if (right < 0 || bottom < 0 || left > width || top > height) return;
    if (body) this.#block(body, left, top, right, bottom);
    if (right - left < 8 && bottom - top < 8) return;
    if (body && (right - left < 4 || bottom - top < 4)) return;
    this.#block(edge, left, top, right, top + rim);
    this.#block(edge, left, bottom - rim, right, bottom);
    this.#block(edge, left, top, left + rim, bottom);
    this.#block(edge, right - rim, top, right, bottom);
  }

  #block(colour, left, top, right, bottom) {
    const { pixels, width, height } = this;
    const from = clamp(left, 0, width) | 0;
    const to = clamp(right, 0, width) | 0;
    const end = clamp(bottom, 0, height) * width;
    for (let row = (clamp(top, 0, height) | 0) * width; row < end; row += width) {
      if (to - from > 32) pixels.fill(colour, row + from, row + to);
      else for (let x = from; x < to; x++) pixels[row + x] = colour;
    }
  }
}
